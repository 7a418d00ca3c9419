import type { ObjectSummary } from '../../src/model/object-views';
import { useApi } from '../api';
import { number } from '../format';
import type { Place } from '../router';
import { Card, Heading, ObjectLink, Pager, Search, Status, Table, When } from '../ui/bits';
import { Empty, Loaded } from '../ui/states';

export function ObjectStatus({ enabled, error, last }: ObjectSummary) {
  if (!enabled) return <Status is="pending">disabled</Status>;
  if (error) return <Status is="failed">invalid</Status>;
  return last ? <Status is={last.status} /> : <Status is="pending">not loaded</Status>;
}

export function ObjectsPage({ query: { search, pipeline, after } }: Pick<Place, 'query'>) {
  const list = useApi<{ objects: ObjectSummary[]; total: number; next?: string }>(['objects'], {
    limit: 100,
    search,
    pipeline,
    after,
  });
  return (
    <>
      <Heading
        title={
          <>
            Objects <span class="muted">{list.data && number(list.data.total)}</span>
          </>
        }
      >
        <Search label="Find an object" />
      </Heading>
      <Loaded from={list}>
        {({ objects, next }) => (
          <Card>
            {objects.length === 0 ? (
              <Empty>
                {search
                  ? 'No object matches.'
                  : 'The control table is empty. List tables in penstock.yaml, and run penstock apply.'}
              </Empty>
            ) : (
              <Table titles={['Object', 'Last load', 'Kind', 'Pipeline', '#Rows', 'Last succeeded', 'Watermark']}>
                {objects.map((object) => (
                  <tr key={object.id}>
                    <td>
                      <ObjectLink id={object.id} />
                    </td>
                    <td>
                      <ObjectStatus {...object} />
                    </td>
                    <td>
                      {object.kind}
                      {object.isSliced && ', sliced'}
                    </td>
                    <td>{object.pipeline}</td>
                    <td class="number">{object.last && number(object.last.rows)}</td>
                    <td>
                      <When at={object.succeededAt} otherwise="never" />
                    </td>
                    <td class="mono">{object.watermark?.slice(0, 40)}</td>
                  </tr>
                ))}
              </Table>
            )}
            <Pager next={next} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
