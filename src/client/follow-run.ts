import { setTimeout as sleep } from 'node:timers/promises';
import { toFailure } from '../model/failure';
import type { RunView } from '../model/run';
import type { ApiClient } from './api-client';

const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 1000;
const MAX_FAILED_POLLS = 10;

export interface Following {
  onProgress?: (run: RunView) => void;
  /** Resolves when the run has probably ended, which cuts the last wait short. */
  idle?: () => Promise<void>;
}

/** Waits for a run to end, and returns it with all its items. */
export async function followRun(api: ApiClient, runId: string, { onProgress, idle }: Following = {}): Promise<RunView> {
  let ended: Promise<undefined> | undefined = idle?.().then(() => (ended = undefined));
  let failures = 0;
  for (let wait = FIRST_POLL_MS; ; wait = Math.min(wait * 2, SLOWEST_POLL_MS)) {
    const timer = new AbortController();
    await Promise.race([sleep(wait, undefined, { signal: timer.signal }), ...(ended ? [ended] : [])]);
    timer.abort();
    try {
      const run = await api.get<RunView>(['runs', runId], { limit: 0 });
      if (run.status !== 'running') return await api.get<RunView>(['runs', runId]);
      onProgress?.(run);
      failures = 0;
    } catch (error) {
      // The run goes on whether or not one look at it fails.
      const { kind, code } = toFailure(error);
      if ((kind !== 'transient' && code !== 'UNREACHABLE') || ++failures > MAX_FAILED_POLLS) throw error;
    }
  }
}
