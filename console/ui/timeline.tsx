import type { ItemView, RunSummary } from '../../src/model/run';
import { duration } from '../format';

type Segment = { from: number; to: number; is: string };

/** An item's life since its run began: waiting for a slot, an input or a retry, and each attempt. */
function segmentsOf(item: ItemView, begin: number, end: number): Segment[] {
  const segments: Segment[] = [];
  const reach = (time: string | undefined, is: string) =>
    segments.push({ from: segments.at(-1)?.to ?? begin, to: time === undefined ? end : Date.parse(time), is });
  const { failedAttempts = [], status, startedAt, finishedAt, retriedAt } = item;
  for (const attempt of failedAttempts) {
    reach(attempt.startedAt, 'waiting');
    reach(attempt.finishedAt, 'failed');
  }
  const lastStart = failedAttempts.length > 0 ? retriedAt : startedAt;
  reach(lastStart ?? finishedAt, 'waiting');
  if (lastStart !== undefined) reach(finishedAt, status);
  return segments.filter(({ from, to, is }) => to > from || is !== 'waiting');
}

export function TimelineBar({ item, run }: { item: ItemView; run: RunSummary }) {
  const begin = Date.parse(run.startedAt);
  const end = Math.max(run.finishedAt === undefined ? Date.now() : Date.parse(run.finishedAt), begin + 1);
  const share = (ms: number) => `${(100 * ms) / (end - begin)}%`;
  const segments = segmentsOf(item, begin, end);
  const words = ({ from, to, is }: Segment) => `${is === 'waiting' ? 'waited' : 'loaded'} ${duration(to - from)}`;
  return (
    <div class="timeline" role="img" aria-label={segments.map(words).join(', ')}>
      {segments.map((segment) => (
        <span
          class={segment.is === 'waiting' ? 'wait' : `is-${segment.is}`}
          title={words(segment)}
          style={{ left: share(segment.from - begin), width: share(segment.to - segment.from) }}
        />
      ))}
    </div>
  );
}

export function TimelineKey() {
  return (
    <span class="timeline-key">
      Timeline <i class="wait" /> waiting <i class="is-succeeded" /> loading
    </span>
  );
}
