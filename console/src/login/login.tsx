import type { ReactNode } from 'react';
import { actFor, actingTenant, client, queries, useAction } from '../api';
import { Button, ErrorNote, Field, Form, Input, type FormValues } from '../ui';

export function Login({ passwordSet }: { passwordSet: boolean }): ReactNode {
  const logIn = useAction(
    async ({ tenant, username, password = '' }: FormValues) => {
      await client.POST('/v1/auth/login', {
        body: { tenant: tenant?.trim() || undefined, username: username?.trim(), password },
      });
      // Nothing that the last user saw may stay.
      if (actingTenant()) actFor(null);
      queries.removeQueries({ predicate: ({ queryKey }) => queryKey[1] !== '/v1/auth/status' });
    },
    { refresh: ['/v1/auth/status'], quiet: true },
  );

  return (
    <main className="glow flex grow flex-col items-center justify-center px-4 py-10">
      <title>Log in · sandboxd</title>
      <img src="/icon.svg" alt="" className="size-11" />
      <h1 className="mt-5 text-2xl font-semibold tracking-tight">Log in to sandboxd</h1>
      <p className="mt-1.5 text-muted">Describe an app, and watch it come to life.</p>
      <Form
        onSubmit={(values) => logIn.mutate(values)}
        className="card mt-7 flex w-full max-w-sm flex-col gap-4 rounded-2xl p-6 shadow-float"
      >
        <Field label="Username">
          <Input name="username" autoComplete="username" autoCapitalize="none" required autoFocus />
        </Field>
        <Field label="Password">
          <Input name="password" type="password" autoComplete="current-password" required />
        </Field>
        <Field label="Tenant" hint="Leave it empty unless you were given one.">
          <Input
            name="tenant"
            placeholder="default"
            autoCapitalize="none"
            defaultValue={new URLSearchParams(location.search).get('tenant') ?? ''}
          />
        </Field>
        <ErrorNote error={logIn.error} />
        <Button type="submit" variant="primary" busy={logIn.isPending}>
          Log in
        </Button>
      </Form>
      <p className="mt-6 max-w-sm text-center text-xs leading-5 text-muted">
        {passwordSet
          ? 'Is this your server? Its first login is shown by'
          : 'No password is set yet. On the server, run'}
        <br />
        <code className="text-ink">./console-login.sh{!passwordSet && ' --reset-password'}</code>
      </p>
    </main>
  );
}
