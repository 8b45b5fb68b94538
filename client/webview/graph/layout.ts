import ELK, { type ElkNode } from 'elkjs/lib/elk-api';
import workerSource from 'elkjs/lib/elk-worker.min.js?raw';
import { type Layout, layoutFrom } from './geometry';

/** Enough to fold a group and unfold it, or to switch tables off and on, with no wait. */
const REMEMBERED = 8;
/** A layout that is no longer wanted is given up once it has taken this long, in milliseconds. */
const PATIENCE = 1000;

// A webview may start a worker only from a blob.
const workerUrl = URL.createObjectURL(new Blob([workerSource]));
const start = () => new ELK({ workerFactory: () => new Worker(workerUrl) });
let elk = start();
const layouts = new Map<string, Promise<Layout>>();
/** When each unfinished layout was asked for. */
const running = new Map<string, number>();

/** The promise for an earlier shape may never settle. */
export function layOut(shape: ElkNode): Promise<Layout> {
  const key = JSON.stringify(shape);
  const layout = layouts.get(key) ?? compute(key, shape);
  layouts.delete(key);
  layouts.set(key, layout);
  for (const old of [...layouts.keys()].slice(0, -REMEMBERED)) layouts.delete(old);
  return layout;
}

async function compute(key: string, shape: ElkNode): Promise<Layout> {
  if ([...running.values()].some((since) => performance.now() - since > PATIENCE)) {
    elk.terminateWorker();
    elk = start();
    for (const unfinished of running.keys()) layouts.delete(unfinished);
    running.clear();
  }
  running.set(key, performance.now());
  return layoutFrom(await elk.layout(shape).finally(() => running.delete(key)));
}
