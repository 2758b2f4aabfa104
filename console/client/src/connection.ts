import { errorFrom } from './errors.js';

export type Query = Record<string, string | number | boolean | undefined>;

export interface ClientOptions {
  /** Such as `http://127.0.0.1:9090`, without `/v1`. */
  baseUrl: string;
  /** An API key or a sandbox's token. A page of the server's own origin can use its login instead. */
  token?: string;
  /** The `X-Sandboxd-Login` of that login. It is asked for at each call. */
  loginId?: () => string | null;
  /** The tenant that an operator acts for. It is asked for at each call. */
  tenant?: () => string | null;
  fetch?: (request: Request) => Promise<Response>;
  /** Node 20 has no WebSocket: pass the class of the package `ws`. */
  WebSocket?: unknown;
}

/** Where the server is and who calls it. */
export class Connection {
  constructor(readonly options: ClientOptions) {}

  url(path: string, query: Query = {}): URL {
    const url = new URL(this.options.baseUrl.replace(/\/+$/, '') + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return url;
  }

  /** For what cannot carry headers, such as an image or a WebSocket. An API key is never put in it. */
  link(path: string, query: Query = {}): string {
    const { token, loginId, tenant } = this.options;
    return this.url(path, {
      ...query,
      access_token: token?.startsWith('st_') ? token : undefined,
      login_id: loginId?.() ?? undefined,
      as_tenant: tenant?.() ?? undefined,
    }).href;
  }

  /** Sends a request with the credentials, and throws an ApiError for an error status. */
  async send(request: Request): Promise<Response> {
    const { token, loginId, tenant, fetch = globalThis.fetch } = this.options;
    const headers = {
      Authorization: token && `Bearer ${token}`,
      'X-Sandboxd-Login': loginId?.(),
      'X-Sandboxd-Tenant': tenant?.(),
    };
    for (const [name, value] of Object.entries(headers)) {
      if (value && !request.headers.has(name)) request.headers.set(name, value);
    }
    const response = await fetch(request);
    if (response.status >= 400) throw await errorFrom(response);
    return response;
  }
}
