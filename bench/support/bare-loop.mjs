// The least that copies small tables: read, convert and upload, 20 at once, with no state and no log. Prints its seconds.
import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ContainerClient } from '@azure/storage-blob';
import { DuckDBInstance } from '@duckdb/node-api';
import pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';

const { useEmbeddedStorage } = createRequire(import.meta.url)('../../dist/src/local/embedded-storage');
const TYPES = { int2: 'SMALLINT', int4: 'INTEGER', int8: 'BIGINT', float8: 'DOUBLE', numeric: 'DECIMAL(18,4)' };

const [url, folder, count] = process.argv.slice(2);
const storage = await useEmbeddedStorage(folder);
const container = new ContainerClient(storage.connectionString, 'lake');
await container.create();
const duck = await DuckDBInstance.create(':memory:');
const pool = new pg.Pool({ connectionString: url, max: 20 });

async function copy(table) {
  const [csv, parquet] = ['csv', 'parquet'].map((extension) => join(folder, `${table}.${extension}`));
  const client = await pool.connect();
  const { rows } = await client.query(
    `SELECT attname, typname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
     WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum`,
    [table],
  );
  await pipeline(client.query(copyTo(`COPY ${table} TO STDOUT (FORMAT csv)`)), createWriteStream(csv));
  client.release();
  const columns = rows.map(({ attname, typname }) => `${attname}: '${TYPES[typname] ?? typname}'`);
  const connection = await duck.connect();
  await connection.run(
    `COPY (FROM read_csv('${csv}', auto_detect = false, header = false, columns = {${columns}})) TO '${parquet}'`,
  );
  connection.closeSync();
  await container.getBlockBlobClient(`${table}.parquet`).uploadFile(parquet);
  await Promise.all([rm(csv), rm(parquet)]);
}

await copy('tiny');
const start = performance.now();
let next = 0;
await Promise.all(
  Array.from({ length: 20 }, async () => {
    while (next < Number(count)) await copy(`t${next++}`);
  }),
);
console.log((performance.now() - start) / 1000);
await pool.end();
await storage.release();
