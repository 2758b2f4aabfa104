import { compiler, type MarkdownToJSX } from 'markdown-to-jsx/react';
import { memo, type ReactNode } from 'react';

/** Only a whole web address is a link: a relative one would lead into the console. */
function Outside({ href, children }: { href?: string; children: ReactNode }): ReactNode {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

const OPTIONS: MarkdownToJSX.Options = {
  disableParsingRawHTML: true,
  forceBlock: true,
  wrapper: null,
  // A heading's id could take the place of one of the page's own.
  slugify: () => '',
  overrides: {
    a: Outside,
    // Nothing that an agent names is fetched.
    img: ({ src, alt }: { src?: string; alt?: string }) => <Outside href={src}>{alt || 'image'}</Outside>,
    input: ({ checked }: { checked?: boolean }) => (checked ? '☑' : '☐'),
    pre: { props: { tabIndex: 0 } },
    table: { props: { tabIndex: 0 } },
  },
};

export default memo(function Markdown({ text }: { text: string }): ReactNode {
  return <div className="markdown">{compiler(text, OPTIONS)}</div>;
});
