import ELK, { type ElkNode } from 'elkjs/lib/elk-api';
import workerSource from 'elkjs/lib/elk-worker.min.js?raw';
import { type Layout, layoutFrom } from './geometry';

// A webview may start a worker only from a blob.
const elk = new ELK({ workerFactory: () => new Worker(URL.createObjectURL(new Blob([workerSource]))) });

export async function layOut(shape: ElkNode): Promise<Layout> {
  return layoutFrom(await elk.layout(shape));
}
