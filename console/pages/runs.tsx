import type { RunSummary } from '../../src/model/run';
import { useApi } from '../api';
import type { Place } from '../router';
import { Card, Heading, Pager } from '../ui/bits';
import { RunTable } from '../ui/runs';
import { Empty, Loaded } from '../ui/states';

export function RunsPage({ query }: Pick<Place, 'query'>) {
  const list = useApi<{ runs: RunSummary[]; next?: string }>(['runs'], { after: query.after }, () => 5000);
  return (
    <>
      <Heading title="Runs" />
      <Loaded from={list}>
        {({ runs, next }) => (
          <Card>
            {runs.length > 0 ? (
              <RunTable runs={runs} />
            ) : (
              <Empty>There are no runs yet. Start one from the overview.</Empty>
            )}
            <Pager next={next} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
