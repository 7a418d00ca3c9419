import { join } from 'node:path';
import { postgresBin, startPostgres } from '../support/postgres';
import { python, readWithDeltaRs } from '../support/python';
import { describeWith } from '../support/tools';
import { asInCases, CASES, runCase } from './cases';
import { conformance } from './conformance';
import { counted, dimensionOn } from './support';
import { deltaTarget, postgresTarget } from './targets';

describeWith('PostgreSQL', postgresBin)('on PostgreSQL', () => {
  let server;
  beforeAll(async () => (server = await startPostgres({ TimeZone: 'Asia/Kolkata', DateStyle: 'SQL, DMY' })));
  afterAll(() => server.stop());

  conformance(() => postgresTarget(server));

  test('creates the schema, the index and the comments, and leaves no staging table', async () => {
    const site = dimensionOn(postgresTarget(server), {
      target_table: '[D W].[dim "site"]',
      description: "The firm's sites",
      data_columns: { Name: { comment: 'As signed', default: 'GETDATE()', type: 'DATETIME2' } },
    });
    await site.load('Code,Name\nA,\n');
    const name = `'"D W"."dim ""site"""'::regclass`;
    expect(
      await server.query(`SELECT obj_description(${name}) AS about, col_description(${name}, 4) AS note,
        (SELECT array_agg(relname::text ORDER BY relname) FROM pg_class WHERE relnamespace = '"D W"'::regnamespace AND relname !~ 'pkey') AS names`),
    ).toEqual([
      {
        about: "The firm's sites",
        note: 'As signed',
        names: ['dim "site"', 'ix_dim "site"_current', 'penstock_checkpoints'],
      },
    ]);
  });

  test('takes over a table with an identity, padded text and flags that are numbers', async () => {
    const site = dimensionOn(postgresTarget(server), {
      data_columns: { Name: { type: 'CHAR(4)' }, Cost: { type: 'DECIMAL(9,2)' } },
    });
    await server.query(`CREATE TABLE ${site.table} ("Sk" int GENERATED ALWAYS AS IDENTITY, "Id" int, "Code" text, "Name" char(4),
        "Cost" numeric, "Current_Ind" smallint, "Deleted_Ind" smallint);
      INSERT INTO ${site.table} VALUES (DEFAULT, 1, 'A', 'a', 1.5, 1, 0), (DEFAULT, 2, 'B', 'b', 2, 1, 0)`);
    expect((await site.load('Code,Name,Cost\nA,a,1.50\nB,b2,2\n')).counts).toEqual(
      counted({ changed: 1, unchanged: 1 }),
    );
    expect(await site.lines()).toEqual(['1 1 A a    1 0', '2 2 B b    0 0', '3 2 B b2   1 0']);
  });
});

describeWith('Python', python)('delta-rs', () => {
  test('reads what the cases leave', async () => {
    const target = deltaTarget();
    const results = [];
    for (const [, text] of CASES.filter(([name]) => /evolve|delete|na-member|parse/.test(name))) {
      results.push(await runCase(target, text));
    }
    const tables = await readWithDeltaRs(...results.map(({ table }) => join(target.connection.path, table)));
    expect(tables.map(({ rows }, at) => asInCases(rows, results[at].key))).toEqual(
      results.map(({ expected }) => expected),
    );
  });
});
