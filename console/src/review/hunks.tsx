import { useMemo, useState, type KeyboardEvent, type ReactNode } from 'react';
import {
  computeNewLineNumber,
  Decoration,
  Diff,
  getChangeKey,
  Hunk,
  isDelete,
  markEdits,
  parseDiff,
  tokenize,
  type ChangeData,
  type GutterOptions,
} from 'react-diff-view';
import 'react-diff-view/style/index.css';
import { Button, plural } from '../ui';
import { useWorkspace } from '../workspace/context';
import { CommentCard, type Comment } from './comments';
import './diff.css';
import { beginComment } from './unsent';

const FIRST_LINES = 1500;
const MAX_QUOTE_CHARACTERS = 1000;

interface HunksProps {
  path: string;
  /** A unified diff of that one file. */
  text: string;
  /** Those on the file. Without them, no line can be commented on. */
  comments?: Comment[];
}

/** A removed line has no number in the file as it is now, so only its text tells the agent the place. */
function placeOf(change: ChangeData): { line?: number; quote: string } {
  return {
    line: isDelete(change) ? undefined : computeNewLineNumber(change),
    quote: change.content.slice(0, MAX_QUOTE_CHARACTERS),
  };
}

/** A file's lines are one stop for Tab, and the arrow keys move among them. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('.diff-gutter button')];
  const at = buttons.indexOf(event.target as HTMLElement);
  if (!step || at < 0) return;
  event.preventDefault();
  buttons[at + step]?.focus();
}

export function Hunks({ path, text, comments }: HunksProps): ReactNode {
  const { app } = useWorkspace();
  const [whole, setWhole] = useState(false);
  const hunks = useMemo(() => (/^@@ /m.test(text) ? parseDiff(text).flatMap((file) => file.hunks) : []), [text]);
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const long = changes.length > FIRST_LINES;
  const tokens = useMemo(
    () => (long ? null : tokenize(hunks, { enhancers: [markEdits(hunks, { type: 'line' })] })),
    [hunks, long],
  );

  const widgets: Record<string, ReactNode> = {};
  const unplaced = new Set(comments);
  for (const change of changes) {
    const place = placeOf(change);
    const here = [...unplaced].filter(({ line, quote }) => line === place.line && (quote ?? '') === place.quote);
    if (!here.length) continue;
    here.forEach((comment) => unplaced.delete(comment));
    widgets[getChangeKey(change)] = here.map((comment) => <CommentCard key={comment.id} comment={comment} />);
  }

  function renderGutter({ change, side, renderDefault }: GutterOptions): ReactNode {
    if (!comments || side !== (isDelete(change) ? 'old' : 'new'))
      return <span className="px-1.5 text-muted">{renderDefault()}</span>;
    return (
      <button
        type="button"
        tabIndex={change === changes[0] ? 0 : -1}
        aria-label={
          isDelete(change)
            ? `Comment on removed line ${change.lineNumber}`
            : `Comment on line ${computeNewLineNumber(change)}`
        }
        onClick={() => beginComment(app.id, { path, ...placeOf(change) })}
        className="block w-full rounded px-1.5 text-right text-muted -outline-offset-2 hover:bg-accent hover:text-canvas"
      >
        {renderDefault()}
      </button>
    );
  }

  if (long && !whole) {
    return (
      <Button className="m-3" onClick={() => setWhole(true)}>
        Show {plural(changes.length, 'line')}
      </Button>
    );
  }
  return (
    <div onKeyDown={moveFocus}>
      {[...unplaced].map((comment) => (
        <CommentCard key={comment.id} comment={comment} located />
      ))}
      {hunks.length ? (
        <Diff
          viewType="unified"
          diffType="modify"
          hunks={hunks}
          tokens={tokens}
          widgets={widgets}
          renderGutter={renderGutter}
        >
          {(shown) =>
            shown.flatMap((hunk, index) => [
              ...(index
                ? [
                    <Decoration key={`gap${index}`}>
                      <p className="bg-subtle px-3 py-1 text-muted">⋯</p>
                    </Decoration>,
                  ]
                : []),
              <Hunk key={index} hunk={hunk} />,
            ])
          }
        </Diff>
      ) : (
        <p className="p-3 text-muted">
          No lines to show: the file is binary or empty, or only its name or mode changed.
        </p>
      )}
    </div>
  );
}
