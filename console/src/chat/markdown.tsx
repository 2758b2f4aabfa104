import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import gfm from 'remark-gfm';

/** Only a whole web address is a link: a relative one would lead into the console. */
function Outside({ href, children }: { href?: string; children: ReactNode }): ReactNode {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: ({ href, children }) => <Outside href={href}>{children}</Outside>,
  // Nothing that an agent names is fetched.
  img: ({ src, alt }) => <Outside href={src}>{alt || 'image'}</Outside>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
};

export default function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[gfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
