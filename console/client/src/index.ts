import createFetchClient, { type Client as FetchClient } from 'openapi-fetch';
import { Connection, type ClientOptions, type Query } from './connection.js';
import { streamEvents, type ServerEvent, type StreamOptions } from './events.js';
import type { components, paths } from './schema.js';
import { openTerminal, type Terminal, type TerminalOptions } from './terminal.js';

export { ApiError } from './errors.js';
export type { ClientOptions, Query } from './connection.js';
export type { ServerEvent, StreamOptions } from './events.js';
export type { components, operations, paths } from './schema.js';
export type { Terminal, TerminalEnd, TerminalOptions } from './terminal.js';

/** The API's objects by name, as in `Schemas['Sandbox']`. */
export type Schemas = components['schemas'];

/** `GET`, `POST` and the rest are typed by the OpenAPI file. Every call throws an ApiError for an error status. */
export interface Client extends FetchClient<paths> {
  /** A call with a body or a reply that is not JSON. */
  fetch(path: string, init?: RequestInit & { query?: Query }): Promise<Response>;
  /** A URL that carries the login or the sandbox's token, for an image or a download. */
  link(path: string, query?: Query): string;
  events<Data = unknown>(path: string, options?: StreamOptions): AsyncGenerator<ServerEvent<Data>>;
  terminal(sandboxId: string, options: TerminalOptions): Terminal;
}

export function createClient(options: ClientOptions): Client {
  const connection = new Connection(options);
  return {
    ...createFetchClient<paths>({ baseUrl: options.baseUrl, fetch: (request) => connection.send(request) }),
    fetch: (path, init) => connection.send(new Request(connection.url(path, init?.query), init)),
    link: (path, query) => connection.link(path, query),
    events: (path, stream = {}) => streamEvents(connection, path, stream),
    terminal: (sandboxId, terminal) => openTerminal(connection, sandboxId, terminal),
  };
}

/** The body of a call's reply: `await data(client.GET('/v1/apps'))`. */
export async function data<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}
