// A snapshot with 1% of its members changed, into PostgreSQL, against COPY and SQL written for this one table.
// Each load of Penstock's runs in a process of its own, and its time includes loading its libraries.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { median, timed, withFolder } from './support/measure.mjs';
import { withPostgres } from './support/postgres-rows.mjs';

const ROUNDS = 3;
const THIS_FILE = fileURLToPath(import.meta.url);
const TYPES = { name: 'NVARCHAR(200)', town: 'NVARCHAR(100)', size: 'INT', rate: 'DECIMAL(9,2)', opened: 'DATE' };
const DATA = Object.keys(TYPES);
const of = (alias) => DATA.map((name) => `${alias}.${name}`).join(', ');

/** Each round changes another hundredth of the members. */
const snapshot = (members, round) => `
  SELECT 'M' || lpad(i::VARCHAR, 8, '0') AS code, 'Member ' || md5(i::VARCHAR)[:12] AS name, 'Town ' || i % 5000 AS town,
    i % 1000 + if(i % 100 < ${round}, 1, 0) AS size, CAST(i % 99991 / 100 AS DECIMAL(9,2)) AS rate,
    DATE '2000-01-01' + CAST(i % 9000 AS INTEGER) AS opened
  FROM range(${members}) AS t(i) ORDER BY hash(i)`;

const APPLY = `
  ANALYZE incoming;
  CREATE TEMP TABLE changes AS
    SELECT i.*, d.sk, d.id, d."Deleted_Ind" AS was_deleted
    FROM incoming i FULL JOIN (SELECT * FROM plain WHERE "Current_Ind") d USING (code)
    WHERE CASE WHEN i.code IS NULL THEN NOT d."Deleted_Ind"
      ELSE d.sk IS NULL OR d."Deleted_Ind" OR (${of('i')}) IS DISTINCT FROM (${of('d')}) END;
  ANALYZE changes;
  UPDATE plain d SET "Current_Ind" = c.code IS NULL, "Deleted_Ind" = c.code IS NULL OR c.was_deleted,
    "Update_Date" = coalesce("Update_Date", now()), "Effective_Date_End" = coalesce("Update_Date", now())
    FROM changes c WHERE c.sk = d.sk;
  INSERT INTO plain
    SELECT (SELECT max(sk) FROM plain) + row_number() OVER w,
      coalesce(id, (SELECT max(id) FROM plain) + count(*) FILTER (WHERE id IS NULL) OVER w), code, ${of('c')},
      encode(sha256(convert_to(concat_ws('|', ${of('c')}), 'UTF8')), 'hex'), now(), NULL,
      CASE WHEN sk IS NULL THEN '1900-01-01' ELSE now() END, '9999-12-31 23:59:59.999', true, false, 'bench', 'members.csv'
    FROM changes c WHERE code IS NOT NULL WINDOW w AS (ORDER BY code);
  COMMIT`;

async function byHand(url, file) {
  const start = performance.now();
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`BEGIN; SET LOCAL work_mem = '256MB';
    CREATE TEMP TABLE incoming AS SELECT code, ${DATA} FROM plain WITH NO DATA`);
  await pipeline(createReadStream(file), client.query(copyFrom('COPY incoming FROM STDIN (FORMAT csv, HEADER)')));
  await client.query(APPLY);
  await client.end();
  return (performance.now() - start) / 1000;
}

async function withPenstock(connectionString, filepath) {
  const start = performance.now();
  const { registerMetadata, runDimension } = await import('../dist/src/index.js');
  registerMetadata('bench', {
    target_table: 'ours',
    filepath,
    natural_key_cols: ['code'],
    surrogate_key: 'sk',
    join_numeric_key: 'id',
    data_columns: Object.fromEntries(DATA.map((name) => [name, { type: TYPES[name] }])),
  });
  await runDimension({ type: 'postgres', connectionString }, 'bench');
  return { seconds: (performance.now() - start) / 1000, megabytes: process.resourceUsage().maxRSS / 1024 };
}

async function measure(server, duck, file, members) {
  const inChild = async () => JSON.parse((await timed(process.execPath, [THIS_FILE, server.url, file])).stdout);
  await server.query('DROP TABLE IF EXISTS ours, plain');
  await duck.run(`COPY (${snapshot(members, 0)}) TO '${file}'`);
  await inChild();
  await server.query('CREATE TABLE plain (LIKE ours INCLUDING ALL); INSERT INTO plain SELECT * FROM ours');
  await server.query('VACUUM ANALYZE ours, plain');

  const [ours, plain] = [[], []];
  for (let round = 1; round <= ROUNDS; round++) {
    await duck.run(`COPY (${snapshot(members, round)}) TO '${file}'`);
    plain.push(await byHand(server.url, file));
    ours.push(await inChild());
  }
  const rowsOf = (table) => `SELECT sk, id, code, ${DATA}, "Current_Ind", "Deleted_Ind" FROM ${table}`;
  const [{ n }] = await server.query(
    `SELECT count(*) AS n FROM (${rowsOf('ours')} INTERSECT ${rowsOf('plain')}) AS same`,
  );
  if (Number(n) !== members + (ROUNDS * members) / 100) throw new Error(`The two tables agree on only ${n} rows.`);
  const megabytes = Math.max(...ours.map((one) => one.megabytes));
  return { ours: median(ours.map((one) => one.seconds)), plain: median(plain), megabytes };
}

export async function run({ scale }) {
  const members = Math.max(1, Math.round(1000 * scale)) * 1000;
  const duck = await (await DuckDBInstance.create()).connect();
  const [small, large] = await withFolder((folder) =>
    withPostgres(async (server) => {
      const file = join(folder, 'members.csv');
      return [await measure(server, duck, file, members / 10), await measure(server, duck, file, members)];
    }),
  ).finally(() => duck.closeSync());
  const row = (against, measured, ours, reference, target) => {
    const work = `${members} members with 1% changed into PostgreSQL, against ${against}`;
    return { work, measure: measured, ours, reference, ratio: ours / reference, target };
  };
  return [
    row('COPY and SQL', 'seconds', large.ours, large.plain, 2),
    row('a tenth of the members', 'seconds', large.ours, small.ours, 12),
    row('2 GB', 'peak MB', large.megabytes, 2048, 1),
  ];
}

if (process.argv[1] === THIS_FILE) console.log(JSON.stringify(await withPenstock(...process.argv.slice(2))));
