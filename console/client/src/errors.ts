/** A reply with an error status. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    message: string,
    readonly status: number,
    readonly code: string,
    readonly retryable: boolean,
    /** For a refused revert, the files that someone else has changed. */
    readonly conflicts: string[] = [],
  ) {
    super(message);
  }
}

interface ErrorBody {
  error?: string | { code: string; message: string; retryable: boolean; conflicts?: string[] } | null;
}

/** The unversioned routes give only a message, and a proxy in front of the server no JSON at all. */
export async function errorFrom(response: Response): Promise<ApiError> {
  const { status } = response;
  const error = ((await response.json().catch(() => null)) as ErrorBody | null)?.error;
  if (error && typeof error === 'object')
    return new ApiError(error.message, status, error.code, error.retryable, error.conflicts);
  return new ApiError(error ?? `the server answered with status ${status}`, status, 'http_error', status >= 500);
}
