import { HighlightStyle, LanguageDescription, syntaxHighlighting } from '@codemirror/language';
import { languages } from '@codemirror/language-data';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useQuery } from '@tanstack/react-query';
import CodeMirror from '@uiw/react-codemirror';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { usePhone } from '../ui';
import { nameOf } from './model';

const colour = (name: string): string => `var(--color-${name})`;

const HIGHLIGHTS = HighlightStyle.define([
  { tag: [tags.keyword, tags.link], color: colour('accent') },
  { tag: [tags.string, tags.regexp, tags.inserted], color: colour('good') },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.attributeName, tags.className], color: colour('warn') },
  { tag: [tags.tagName, tags.typeName, tags.deleted], color: colour('bad') },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: colour('muted') },
  { tag: [tags.heading, tags.strong], fontWeight: '600' },
]);

const THEME = EditorView.theme({
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-mono)', lineHeight: '1.6' },
  '.cm-content': { padding: '8px 0', caretColor: colour('ink') },
  '.cm-cursor': { borderColor: colour('ink') },
  '.cm-gutters': { background: colour('surface'), color: colour('muted'), border: 'none', paddingLeft: '8px' },
  '.cm-activeLine, .cm-activeLineGutter': { background: `color-mix(in srgb, ${colour('ink')} 4%, transparent)` },
  '.cm-selectionBackground': { background: `color-mix(in srgb, ${colour('accent')} 22%, transparent) !important` },
  '.cm-panels, .cm-tooltip, .cm-button, .cm-textfield, .cm-foldPlaceholder': {
    background: colour('subtle'),
    color: colour('ink'),
    borderColor: colour('line-strong'),
  },
});

const SETUP = { highlightSelectionMatches: false };

interface CodeProps {
  path: string;
  text: string;
  /** Where to put the cursor; 0 for nowhere. */
  line: number;
  onChange: (text: string) => void;
}

export default function Code({ path, text, line, onChange }: CodeProps): ReactNode {
  const [view, setView] = useState<EditorView>();
  const phone = usePhone();
  const description = LanguageDescription.matchFilename(languages, nameOf(path));
  const { data: language } = useQuery({
    queryKey: ['language', description?.name],
    queryFn: () => description?.load() ?? null,
    staleTime: Infinity,
  });
  const extensions = useMemo(
    () => [
      syntaxHighlighting(HIGHLIGHTS),
      EditorView.contentAttributes.of({ 'aria-label': `Contents of ${path}`, tabindex: '0' }),
      language ?? [],
      phone ? EditorView.lineWrapping : [],
    ],
    [path, language, phone],
  );

  useEffect(() => {
    if (!view || !(line >= 1 && line <= view.state.doc.lines)) return;
    const anchor = view.state.doc.line(line).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
  }, [view, line]);

  return (
    <CodeMirror
      value={text}
      onChange={onChange}
      onCreateEditor={setView}
      extensions={extensions}
      theme={THEME}
      basicSetup={SETUP}
      height="100%"
      className="min-h-0 grow overflow-hidden text-[13px]"
    />
  );
}
