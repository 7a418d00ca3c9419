import type { RunSummary } from '../../src/model/run';
import { elapsed, number } from '../format';
import { RunLink, Status, Table, When } from './bits';

export const STATUSES = ['succeeded', 'failed', 'skipped', 'cancelled', 'running'] as const;

/** A run's items by status, as a bar and in words. */
export function Progress({ run: { tally, total } }: { run: RunSummary }) {
  const present = STATUSES.filter((status) => tally[status]);
  const waiting = present.reduce((left, status) => left - (tally[status] ?? 0), total ?? 0);
  const words = [
    ...present.map((status) => `${number(tally[status] ?? 0)} ${status}`),
    ...(waiting > 0 ? [`${number(waiting)} waiting`] : []),
  ];
  return (
    <div class="progress">
      <div class="bar" aria-hidden="true">
        {present.map((status) => (
          <span class={`is-${status}`} style={{ flexGrow: tally[status] }} />
        ))}
        {waiting > 0 && <span style={{ flexGrow: waiting }} />}
      </div>
      <span class="muted">{words.join(', ') || (total === undefined ? 'no plan yet' : 'nothing to do')}</span>
    </div>
  );
}

export function RunTable({ runs }: { runs: RunSummary[] }) {
  return (
    <Table titles={['Run', 'Status', 'Pipeline', 'Items', '#Rows', '#Took', 'Started', 'By']}>
      {runs.map((run) => (
        <tr key={run.runId}>
          <td>
            <RunLink id={run.runId} />
          </td>
          <td>
            <Status is={run.status} />
          </td>
          <td>{run.pipeline}</td>
          <td>
            <Progress run={run} />
          </td>
          <td class="number">{number(run.rows)}</td>
          <td class="number">{elapsed(run)}</td>
          <td>
            <When at={run.startedAt} />
          </td>
          <td>
            {run.startedBy}
            {run.trigger === 'rerun' && <span class="muted"> (rerun)</span>}
          </td>
        </tr>
      ))}
    </Table>
  );
}
