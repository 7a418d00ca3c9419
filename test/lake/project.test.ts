import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { outcomes, SHOP, startProject } from '../support/project';

let project;

beforeAll(async () => {
  project = await startProject({
    ...SHOP,
    objects: [
      { id: 'orders', source: { table: 'orders' }, load: { mode: 'incremental', watermark: 'id' } },
      {
        id: 'export',
        source: { table: 'orders' },
        sink: { path: 'exports/{RunStart:yyyy-MM-dd}.csv' },
        load: { mode: 'incremental', watermark: 'id' },
      },
      {
        id: 'mirror',
        source: { connection: 'lake', path: 'orders' },
        load: { mode: 'incremental' },
        dependsOn: ['orders'],
      },
      {
        id: 'backup',
        source: { connection: 'lake', path: 'exports', format: 'binary' },
        load: { mode: 'incremental' },
        dependsOn: ['export'],
      },
      { id: 'tidy', pipeline: 'weekly', maintain: { objects: ['orders'], retain: '0s' } },
    ],
    pipelines: { weekly: { cron: '0 3 * * 0' } },
  });
  project.sql('CREATE TABLE orders (id INTEGER PRIMARY KEY)');
  for (const [values, day] of [
    ['(1), (2)', 17],
    ['(3)', 18],
  ]) {
    project.sql(`INSERT INTO orders VALUES ${values}`);
    project.last = await project.run({ pipeline: 'default', asOf: `2026-04-${day}T00:00:00Z` });
  }
});

it('loads only what is new into Delta, from Delta, into dated files and as binary copies', async () => {
  expect(outcomes(project.last)).toEqual(['orders', 'export', 'mirror', 'backup'].map((id) => `${id} succeeded 1`));
  expect(readFileSync(join(project.folder, 'lake/backup/2026-04-18.csv'), 'utf8')).toBe('id\n3\n');
  expect(await project.query('SELECT count(*) AS n FROM mirror JOIN export USING (id)')).toEqual([{ n: 3 }]);
});

it('maintains tables as an object and on request, and one bad table stops no other', async () => {
  expect((await project.load('tidy')).counts).toMatchObject({ filesCompacted: 2, filesWritten: 1, filesDeleted: 2 });
  expect(await project.query('SELECT sum(id) AS n FROM orders')).toEqual([{ n: 6 }]);
  project.write(`lake/mirror/_delta_log/${'2'.padStart(20, '0')}.json`, '{ cut off');
  const { tables } = await project.api.post(['maintain'], {});
  expect(tables).toMatchObject([
    { table: 'backup', filesDeleted: 0 },
    { table: 'export', filesCompacted: 0 },
    { table: 'mirror', error: { code: 'DELTA_CORRUPT' } },
    { table: 'orders', filesCompacted: 0 },
  ]);
  await project.apply({ ...SHOP, objects: [{ id: 'tidy', maintain: {} }] });
  await expect(project.load('tidy')).rejects.toMatchObject({ code: 'MAINTENANCE_FAILED' });
  await expect(project.api.post(['maintain'], { objects: ['order'] })).rejects.toThrow('Did you mean "orders"');
});
