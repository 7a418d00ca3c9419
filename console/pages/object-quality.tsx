import type { LoadView } from '../../src/model/object-views';
import { useApi } from '../api';
import { number } from '../format';
import { Card, Facts, Table, When } from '../ui/bits';
import { Empty, Loaded } from '../ui/states';

const RULE_COUNT = /^expect\.(.+)\.(passed|failed)$/;

/** The expectations and other counts of the latest load that had any. */
export function Counts({ load }: { load?: LoadView }) {
  if (!load?.counts) return null;
  const { counts } = load;
  const rules = [...new Set(Object.keys(counts).flatMap((name) => RULE_COUNT.exec(name)?.[1] ?? []))];
  const others = Object.entries(counts).filter(([name]) => !RULE_COUNT.test(name));
  return (
    <Card
      title={
        <>
          Counts{' '}
          <span class="muted">
            from the load <When at={load.finishedAt} />
          </span>
        </>
      }
    >
      <Facts facts={Object.fromEntries(others.map(([name, count]) => [name, number(count)]))} />
      {rules.length > 0 && (
        <Table titles={['Expectation', '#Passed', '#Failed']}>
          {rules.map((rule) => {
            const [passed = 0, failed = 0] = [counts[`expect.${rule}.passed`], counts[`expect.${rule}.failed`]];
            return (
              <tr>
                <td>{rule}</td>
                <td class="number">{number(passed)}</td>
                <td class={failed > 0 ? 'number error' : 'number'}>{number(failed)}</td>
              </tr>
            );
          })}
        </Table>
      )}
    </Card>
  );
}

export function Rejects({ id }: { id: string }) {
  const sample = useApi<{ rows: Record<string, unknown>[] }>(['objects', id, 'rejects']);
  const text = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
  return (
    <Card title="Sample of quarantined rows">
      <Loaded from={sample}>
        {({ rows }) => {
          if (!rows[0]) return <Empty>No row has been quarantined or set aside.</Empty>;
          const names = [...new Set(['_error', ...Object.keys(rows[0])])];
          return (
            <Table
              titles={names.map((name) => (
                <span>{name}</span>
              ))}
            >
              {rows.map((row) => (
                <tr>
                  {names.map((name) => (
                    <td class={name === '_error' ? 'error message wide' : row[name] === null ? 'muted' : ''}>
                      {text(row[name])}
                    </td>
                  ))}
                </tr>
              ))}
            </Table>
          );
        }}
      </Loaded>
    </Card>
  );
}
