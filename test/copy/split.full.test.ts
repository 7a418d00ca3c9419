import { mariadbProgram, startMariadb } from '../support/mariadb';
import { numbers } from '../support/numbers';
import { postgresBin, startPostgres } from '../support/postgres';
import { SHOP, startProject } from '../support/project';
import { describeWith } from '../support/tools';

const SIXTY = numbers(60);
const SPLIT = { split: { column: 'k', parts: 12 } };
const AS_NUMBER = { types: { k: 'BIGINT' } };

/** Each case is the type of the column `k`, its value in row `i`, and what the object says besides. */
function copiesEachRowOnce(type, start, cases) {
  let server;
  beforeAll(async () => (server = await start()), 60_000);
  afterAll(() => server.stop());

  it.each(cases)('copies each row once by %s holding %s', async (declared, value, source, load) => {
    await server.query(`DROP TABLE IF EXISTS t; CREATE TABLE t (id int, k ${declared});
      INSERT INTO t ${SIXTY} SELECT i, ${value} FROM n`);
    const project = await startProject(
      {
        ...SHOP,
        connections: { ...SHOP.connections, shop: { type, connectionString: '${DB}' } },
        objects: [{ id: 'out', source: { query: 'SELECT * FROM t', ...source }, load }],
      },
      { DB: server.url },
    );
    await project.load('out');
    expect(await project.query('SELECT count(*) AS n, count(DISTINCT id) AS ids FROM out')).toEqual([
      { n: 60, ids: 60 },
    ]);
  });
}

describeWith('PostgreSQL', postgresBin)('key ranges on PostgreSQL', () => {
  const start = async () => {
    const server = await startPostgres();
    await server.query('CREATE TYPE pair AS (a int, b int)');
    return server;
  };
  copiesEachRowOnce('postgres', start, [
    ['uuid', 'md5(i::text)::uuid', {}, SPLIT],
    ['pair', '(i, i)::pair', {}, SPLIT],
    ['text', 'CASE i WHEN 1 THEN 1 WHEN 2 THEN 999 ELSE i * 16 END', AS_NUMBER, SPLIT],
    ['date', "CASE WHEN i > 50 THEN 'infinity' ELSE DATE '2026-01-01' + i END", {}, SPLIT],
    ['date', "DATE '9990-01-01' + i * 1000", {}, SPLIT],
  ]);
});

describeWith('MariaDB', mariadbProgram)('key ranges on MariaDB', () => {
  copiesEachRowOnce('mysql', startMariadb, [
    ["enum('z', 'a', 'm', 'c', 'y', 'b')", '1 + i % 6', {}, SPLIT],
    ['text', "concat(repeat('x', 2000), i * 37 % 61)", {}, SPLIT],
    [
      'date NOT NULL',
      "if(i < 5, '0000-00-00', DATE '2026-01-01' + INTERVAL i DAY)",
      { types: { k: 'VARCHAR' } },
      { mode: 'incremental', watermark: 'k' },
    ],
  ]);
});
