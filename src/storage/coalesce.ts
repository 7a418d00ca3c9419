import { setTimeout as sleep } from 'node:timers/promises';

const BUSY_GAP_MS = 10;

interface Waiting<Request, Reply> {
  request: Request;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

/**
 * Turns a function over many requests into one over a single request. Requests that arrive while a call is under way
 * make up the next call, so a busy process sends few storage requests and an idle one does not wait.
 */
export function coalesce<Request, Reply>(
  serve: (requests: Request[]) => Promise<Reply[]>,
): (request: Request) => Promise<Reply> {
  let waiting: Waiting<Request, Reply>[] = [];
  let isServing = false;

  async function drain(): Promise<void> {
    while (waiting.length > 0) {
      const batch = waiting;
      waiting = [];
      try {
        const replies = await serve(batch.map(({ request }) => request));
        batch.forEach((one, at) => one.resolve(replies[at] as Reply));
      } catch (error) {
        for (const one of batch) one.reject(error);
      }
      // Lets the callers just answered send their next requests into the same batch. Under load it pays to wait for more.
      await (waiting.length > 0 ? sleep(BUSY_GAP_MS) : new Promise(setImmediate));
    }
    isServing = false;
  }

  return (request) =>
    new Promise((resolve, reject) => {
      waiting.push({ request, resolve, reject });
      if (isServing) return;
      isServing = true;
      setImmediate(() => void drain());
    });
}
