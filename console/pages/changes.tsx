import { useApi } from '../api';
import { moment } from '../format';
import type { Place } from '../router';
import { Card, Heading, Pager, Table } from '../ui/bits';
import { Empty, Loaded } from '../ui/states';

export function ChangesPage({ query: { after } }: Pick<Place, 'query'>) {
  const list = useApi<{ changes: { at: string; by: string; action: string }[]; next?: string }>(['changes'], { after });
  return (
    <>
      <Heading title="Changes" />
      <Loaded from={list}>
        {({ changes, next }) => (
          <Card>
            {changes.length === 0 ? (
              <Empty>Nobody has changed anything.</Empty>
            ) : (
              <Table titles={['When', 'Who', 'What']}>
                {changes.map(({ at, by, action }) => (
                  <tr>
                    <td>{moment(at)}</td>
                    <td>{by}</td>
                    <td class="message rest">{action}</td>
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
