import { postgresConnector } from '../../src/connectors/postgres';
import { postgresBin, startPostgres } from '../support/postgres';
import { describeWith } from '../support/tools';
import { conformance } from './conformance';
import { failure, idsWhere, readText, sourceOf } from './support';
import { POSTGRES_TYPES } from './types';

describeWith('PostgreSQL', postgresBin)('PostgreSQL', () => {
  let server, place;
  beforeAll(async () => {
    server = await startPostgres({ DateStyle: 'SQL, DMY', TimeZone: 'Asia/Kolkata', bytea_output: 'escape' });
    await server.query("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN price AS numeric(8,2)");
    place = postgresConnector({ type: 'postgres', connectionString: server.url }, { name: 'db' });
  });
  afterAll(async () => {
    await place.close();
    await server.stop();
  });

  conformance({ place: () => place, timestamp: { type: 'timestamp', digits: 6 }, types: POSTGRES_TYPES });

  test.each(POSTGRES_TYPES)('%s holding %s is read as %s', async (native, value, type, text) => {
    await server.query(`DROP TABLE IF EXISTS t; CREATE TABLE t (v ${native}); INSERT INTO t VALUES (${value}), (NULL)`);
    for (const spec of [{ table: 't' }, { query: 'SELECT * FROM t' }]) {
      expect((await sourceOf(place, spec).describe()).columns[0].type).toBe(type);
      expect(await readText(sourceOf(place, spec))).toEqual([[text], [null]]);
    }
  });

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
