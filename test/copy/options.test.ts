import { SHOP, startProject } from '../support/project';

async function shop(sql, object, more = {}) {
  const project = await startProject({ ...SHOP, ...more, objects: [{ id: 'out', source: { table: 't' }, ...object }] });
  project.sql(sql);
  return { ...project, rows: (view = 'out') => project.query(`FROM ${view} ORDER BY ALL`) };
}

it('filters, selects, renames, retypes and adds columns', async () => {
  const project = await shop(
    `CREATE TABLE t (id INTEGER, "Unit Price" TEXT, secret TEXT); INSERT INTO t VALUES (1, '1.50', 's'), (2, '9', 's')`,
    {
      source: { table: 't', filter: 'id < 2' },
      load: {
        exclude: ['secret'],
        mapping: { ID: 'key', 'unit price': { name: 'price', type: 'decimal(5,2)' } },
        add: { system: "it's", run: '$$RUNID', same: '$$COLUMN:id', double: { sql: 'id * 2 -- a comment' }, one: 1 },
      },
    },
  );
  const { runId } = await project.run();
  expect(await project.rows()).toEqual([
    { key: 1, price: '1.50', system: "it's", run: runId, same: 1, double: 2, one: 1 },
  ]);
});

it('names a missing column, with the nearest, before any run', async () => {
  const project = await shop('CREATE TABLE t (modified_at DATETIME)', {
    load: { mode: 'incremental', watermark: 'modifed_at' },
  });
  const message = 'load.watermark: there is no column "modifed_at". Did you mean "modified_at"?';
  expect(await project.api.post(['validate'])).toMatchObject({ valid: false, objects: [{ error: { message } }] });
});

it('replaces everything in a full load, keeps the old rows when one fails, and empties on an empty source', async () => {
  const project = await shop(`CREATE TABLE t (n TEXT); INSERT INTO t VALUES ('1')`, {
    load: { mapping: { n: { type: 'INTEGER' } } },
  });
  await project.load('out');
  project.sql(`INSERT INTO t VALUES ('2'), ('2.5')`);
  await expect(project.load('out')).rejects.toMatchObject({
    code: 'BAD_VALUE',
    message: expect.stringContaining('"n" holds "2.5"'),
  });
  expect(await project.rows()).toEqual([{ n: 1 }]);
  project.sql('DELETE FROM t');
  await project.load('out');
  expect(await project.rows()).toEqual([]);
});

describe('schema drift', () => {
  const CREATE =
    'CREATE TABLE t (id INTEGER PRIMARY KEY, amount NUMERIC(4,1), old TEXT); INSERT INTO t VALUES (1, 1.5, NULL)';
  const changeTo = (columns, values) =>
    `DROP TABLE t; CREATE TABLE t (id INTEGER PRIMARY KEY, ${columns}); INSERT INTO t VALUES (2, ${values})`;

  it('adds and widens by default', async () => {
    const project = await shop(CREATE, { load: { mode: 'incremental', watermark: 'id' } });
    await project.load('out');
    project.sql(changeTo('amount NUMERIC(9,3), fresh TEXT', "123456.789, 'x'"));
    await project.load('out');
    expect(await project.rows()).toEqual([
      { id: 1, amount: '1.500', old: null, fresh: null },
      { id: 2, amount: '123456.789', old: null, fresh: 'x' },
    ]);
  });

  it('fails by name when told to', async () => {
    const project = await shop(CREATE, { load: { drift: 'fail' } });
    await project.load('out');
    for (const [columns, values, name] of [
      ['amount NUMERIC(4,1), old TEXT, fresh TEXT', '1, 2, 3', 'new column "fresh"'],
      ['amount NUMERIC(4,1)', '1', 'no longer has the column "old"'],
      ['amount NUMERIC(9,3), old TEXT', '1, 2', '"amount" is DECIMAL(9,3)'],
    ]) {
      project.sql(changeTo(columns, values));
      await expect(project.load('out')).rejects.toMatchObject({
        code: 'SCHEMA_DRIFT',
        message: expect.stringContaining(name),
      });
    }
    expect(await project.rows()).toHaveLength(1);
  });
});

it('sets incompatible rows aside with their reasons, once, so that read = written + set aside', async () => {
  const project = await shop(
    `CREATE TABLE t (at INTEGER NOT NULL, n TEXT, m INTEGER); INSERT INTO t VALUES (1, '1', 1), (1, 'x', 1), (1, '3', 'y')`,
    {
      load: { mode: 'incremental', watermark: 'at', mapping: { n: { type: 'INTEGER' } }, onBadRow: 'setAside' },
    },
  );
  expect(await project.load('out')).toMatchObject({ rows: 1, counts: { read: 3, setAside: 2 } });
  project.sql(`INSERT INTO t VALUES (1, '4', 1)`);
  expect((await project.load('out')).rows).toBe(1);
  const rejected = await project.query("SELECT _error, _row FROM out_rejected ORDER BY _row::JSON ->> 'n'");
  expect(rejected.map(({ _error, _row }) => [_error, JSON.parse(_row).n])).toEqual([
    [expect.stringContaining('"m"'), '3'],
    ['The column "n" holds "x", which does not fit INTEGER', 'x'],
  ]);
});
