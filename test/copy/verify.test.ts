import { SHOP, startProject } from '../support/project';

it('finds a changed value, a swapped pair and a lost row, but not rows that are still to come', async () => {
  const load = { mode: 'incremental', watermark: 'id', mapping: { note: 'Remark' }, add: { at: '$$NOW' } };
  const objects = [
    { id: 'lake', source: { table: 't' }, load },
    { id: 'table', source: { table: 't' }, sink: { connection: 'shop', table: 'copied' }, load },
  ];
  const project = await startProject({ ...SHOP, objects });
  project.sql(`CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT, price NUMERIC(6,2), at_ DATETIME);
    INSERT INTO t VALUES (1, '', 1.5, '2026-01-01 10:00'), (2, NULL, 2, NULL)`);
  async function verdict(change) {
    if (change) project.sql(change);
    const [first, second] = (await project.api.post(['verify'])).objects.map(({ status, source, columns }) => [
      status,
      source?.rows,
      columns,
    ]);
    expect(second).toEqual(first);
    return first;
  }

  expect((await verdict())[0]).toBe('failed');
  await project.run();
  expect(await verdict(`INSERT INTO t VALUES (3, 'new', 3, NULL)`)).toEqual(['equal', 2, []]);
  expect(await verdict(`UPDATE t SET note = iif(id = 1, NULL, '')`)).toEqual(['different', 2, []]);
  expect(await verdict('UPDATE t SET price = 1.51 WHERE id = 1')).toEqual(['different', 2, ['price']]);
  expect((await verdict('DELETE FROM t WHERE id = 2')).slice(0, 2)).toEqual(['different', 1]);
});
