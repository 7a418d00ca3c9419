import { postgresConnector } from '../../src/connectors/postgres';
import { postgresBin, startPostgres } from '../support/postgres';
import { describeWith } from '../support/tools';
import { conformance } from './conformance';
import { serverFaults } from './server-faults';
import { failure, idsWhere, readText, sourceOf } from './support';
import { POSTGRES_TYPES } from './types';

const open = (connectionString) => postgresConnector({ connectionString }, { name: 'db' });

describeWith('PostgreSQL', postgresBin)('PostgreSQL', () => {
  let server, place;
  beforeAll(async () => {
    server = await startPostgres({
      DateStyle: 'SQL, DMY',
      TimeZone: 'Asia/Kolkata',
      bytea_output: 'escape',
      max_connections: 12,
    });
    await server.query("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN price AS numeric(8,2)");
    place = open(server.url);
  });
  afterAll(async () => {
    await place.close();
    await server.stop();
  });

  const harness = { place: () => place, timestamp: { type: 'timestamp', digits: 6 }, types: POSTGRES_TYPES };
  conformance(harness);

  const sql = {
    rows: (count) => `SELECT id, repeat('x', 1000) AS text FROM generate_series(1, ${count}) AS id`,
    sleep: 'SELECT pg_sleep(60) AS slept',
    sleepers: "SELECT count(*) AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
  };
  describe('faults', () => serverFaults(harness, { server: () => server, open, sql }));

  test('NaN in a decimal fails by name, and infinity cannot be a watermark', async () => {
    const query = "SELECT 1 AS id, CAST('NaN' AS numeric(5,2)) AS v, CAST('infinity' AS date) AS at";
    await expect(readText(sourceOf(place, { query }))).rejects.toThrow('The column "v" holds "NaN"');
    await expect(sourceOf(place, { query }).bound('max', ['at'])).rejects.toMatchObject(
      failure('permanent', 'BAD_VALUE'),
    );
    expect(await idsWhere(sourceOf(place, { query }), 'at', '>', '2024-01-01T00:00:00.0000001Z')).toEqual([1]);
  });

  test('an array is read as a list when source.types asks', async () => {
    const source = sourceOf(place, { query: `SELECT ARRAY['a,b', NULL] AS v`, types: { v: 'text[]' } });
    expect(await readText(source)).toEqual([["['a,b', NULL]"]]);
  });
});
