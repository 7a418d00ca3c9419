import postgres from '../../test/support/postgres.js';

/** Twelve mixed columns, with NULLs, quotes, newlines and emoji. */
export const mixedRows = (count) => `
  SELECT i::bigint AS id, (i % 100000)::int AS customer, (i % 7)::smallint AS status, i % 3 = 0 AS paid,
    (i % 999983 * 1.0137)::numeric(18,4) AS amount, sqrt(i)::float8 AS score, date '2020-01-01' + i % 2000 AS day,
    timestamp '2020-01-01' + i * interval '1.000123 second' AS created_at,
    timestamptz '2020-01-01Z' + i * interval '7.654321 second' AS changed_at, md5(i::text)::uuid AS token,
    'Item ' || i % 5000 AS name,
    CASE i % 10 WHEN 0 THEN NULL WHEN 1 THEN E'Said "yes",\\nthen left 😀 ' || i ELSE 'Note ' || md5((i + 1)::text) END AS note
  FROM generate_series(1, ${count}) AS i`;

export async function withPostgres(action) {
  const server = await postgres.startPostgres({ shared_buffers: '1GB', max_wal_size: '8GB', autovacuum: 'off' });
  try {
    return await action(server);
  } finally {
    await server.stop();
  }
}

export const projectOn = (server, lake, objects, more = {}) => ({
  connections: { db: { type: 'postgres', connectionString: server.url }, lake },
  defaults: { source: { connection: 'db' }, sink: { connection: 'lake' } },
  objects,
  ...more,
});
