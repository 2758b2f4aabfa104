import { CircleAlert } from 'lucide-react';
import { Component, Suspense, type ReactNode } from 'react';
import { Button } from './button';
import { Empty, Spinner } from './states';

/** Around code that loads on demand. After an upgrade, the old page's remaining files are gone. */
export class Boundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    if (!this.state.failed) return <Suspense fallback={<Spinner />}>{this.props.children}</Suspense>;
    return (
      <Empty
        icon={CircleAlert}
        title="This could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        The connection may have dropped, or the server was upgraded. Your work is kept on the server.
      </Empty>
    );
  }
}
