import { Records } from '../../src/state/records';
import { Table } from '../../src/storage/table';
import { batchesOf } from '../../src/storage/table-batches';
import { testStorage, uniqueName } from '../support/temp';

const newTable = (name = uniqueName()) => new Table({ connectionString: testStorage() }, name);
const KEYS = Array.from({ length: 30 }, (_, at) => `k${at}`);

it('gives each swap of a shared transaction its own outcome, and each race one winner', async () => {
  const name = uniqueName();
  const hosts = [newTable(name), newTable(name), newTable(name)];
  let etags = KEYS.map(() => undefined);
  for (const round of [1, 2]) {
    // Each host leaves out other rows, so that transactions fail part of the way through.
    const won = await Promise.all(
      hosts.map((table, host) =>
        Promise.all(
          KEYS.map((key, at) => (at % 3 === host ? undefined : table.swap('p', key, { round, host }, etags[at]))),
        ),
      ),
    );
    const winners = KEYS.map((_key, at) =>
      won.flatMap((byHost, host) => (byHost[at] ? { etag: byHost[at], cells: { round, host } } : [])),
    );
    expect(winners.map(({ length }) => length)).toEqual(KEYS.map(() => 1));
    expect(await Promise.all(KEYS.map((key) => hosts[0].get('p', key)))).toMatchObject(winners.flat());
    etags = winners.map(([{ etag }]) => etag);
  }
});

it('knows its own write when the reply was lost and the request sent again', async () => {
  const table = newTable();
  const swap = table.swap.bind(table);
  table.swap = (...request) => swap(...request).then(() => swap(...request));
  expect(await new Records(table, 'p').swap('k', { n: 2 ** 40 }, undefined)).toMatchObject({
    written: true,
    current: { value: { n: 2 ** 40 } },
  });
});

it('pages past 1,000 rows, and removes rows that are already gone', async () => {
  const table = newTable();
  const keys = Array.from({ length: 1100 }, (_, at) => String(at).padStart(4, '0'));
  await table.change(
    'p',
    keys.map((key) => ({ key, kind: 'put', cells: {} })),
  );
  await table.change(
    'p',
    ['0001', 'missing', '0002'].map((key) => ({ key, kind: 'remove' })),
  );
  expect((await table.list('p', { after: '0000' })).map(({ key }) => key)).toEqual(keys.slice(3));
});

it("keeps a transaction within Azure's limits", () => {
  const write = (partitionKey, rowKey, bytes = 1) => ({ action: ['create', { partitionKey, rowKey }], bytes });
  const sizes = (writes) => batchesOf(writes).map(({ length }) => length);
  expect(sizes(Array.from({ length: 101 }, (_, at) => write('p', `${at}`)))).toEqual([100, 1]);
  expect(sizes([write('p', 'a'), write('q', 'a'), write('p', 'b'), write('p', 'a')])).toEqual([2, 1, 1]);
  expect(sizes([write('p', 'a', 900_000), write('p', 'b', 900_000)])).toEqual([1, 1]);
});
