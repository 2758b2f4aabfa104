import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { toastError } from '../ui/toast';
import { refresh } from './client';

interface ActionOptions<Result> {
  /** Routes to fetch again afterwards. */
  refresh?: string[];
  onDone?: (result: Result) => void;
  /** The caller shows `error` itself, so there is no toast. */
  quiet?: boolean;
}

/** A change that the user asks for. It stays pending until what it affects has been fetched again. */
export function useAction<Result, Input = void>(
  run: (input: Input) => Promise<Result>,
  options: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Input> {
  return useMutation({
    mutationFn: run,
    onSuccess: async (result) => {
      await Promise.all((options.refresh ?? []).map((route) => refresh(route)));
      options.onDone?.(result);
    },
    onError: options.quiet ? undefined : (error) => toastError(error),
  });
}
