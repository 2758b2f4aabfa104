import type { ReactNode } from 'react';
import { actFor, actingTenant, client, useAction, type Schemas } from '../api';
import { Button, ErrorNote, Field, Form, Input, type FormValues } from '../ui';

/** `last` is the user whose login ended on this page. */
export function Login({ passwordSet, last }: { passwordSet: boolean; last?: Schemas['Caller'] }): ReactNode {
  const logIn = useAction(
    async ({ tenant, username, password = '' }: FormValues) => {
      await client.POST('/v1/auth/login', {
        body: { tenant: tenant?.trim() || undefined, username: username?.trim(), password },
      });
      // Whoever was acting for a tenant in this tab may have been someone else.
      if (actingTenant() && !last) actFor(null);
    },
    { refresh: ['/v1/auth/status'], quiet: true },
  );

  return (
    <main className="glow flex grow flex-col items-center justify-center px-4 py-10">
      <title>Log in · sandboxd</title>
      <img src="/icon.svg" alt="" className="size-11" />
      <h1 className="mt-5 text-2xl font-semibold tracking-tight">Log in to sandboxd</h1>
      <p className="mt-1.5 text-center text-muted">
        {last
          ? 'Your login has ended. Log in again, and all that you typed is still there.'
          : 'Describe an app, and watch it come to life.'}
      </p>
      <Form
        unguarded
        onSubmit={(values) => logIn.mutate(values)}
        className="card mt-7 flex w-full max-w-sm flex-col gap-4 rounded-2xl p-6 shadow-float"
      >
        <Field label="Username">
          <Input
            name="username"
            autoComplete="username"
            autoCapitalize="none"
            required
            autoFocus={!last}
            defaultValue={last?.username}
          />
        </Field>
        <Field label="Password">
          <Input name="password" type="password" autoComplete="current-password" required autoFocus={Boolean(last)} />
        </Field>
        <Field label="Tenant" hint="Leave it empty unless you were given one.">
          <Input
            name="tenant"
            placeholder="default"
            autoCapitalize="none"
            defaultValue={
              (!actingTenant() && last?.tenant) || (new URLSearchParams(location.search).get('tenant') ?? '')
            }
          />
        </Field>
        <ErrorNote error={logIn.error} />
        <Button type="submit" variant="primary" busy={logIn.isPending}>
          Log in
        </Button>
      </Form>
      <p hidden={Boolean(last)} className="mt-6 max-w-sm text-center text-xs leading-5 text-muted">
        {passwordSet
          ? 'Is this your server? Its first login is shown by'
          : 'No password is set yet. On the server, run'}
        <br />
        <code className="text-ink">./console-login.sh{!passwordSet && ' --reset-password'}</code>
      </p>
    </main>
  );
}
