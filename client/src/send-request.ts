import type { Requests } from '../../server/src/lsp';

export type SendRequest = <M extends keyof Requests>(
  method: M,
  params: Requests[M]['params'],
) => Promise<Requests[M]['result']>;
