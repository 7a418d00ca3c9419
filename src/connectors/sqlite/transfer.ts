import { isUtf8 } from 'node:buffer';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Batch } from '../../duck/batch';
import { type Chunk, CHUNK_BYTES } from '../../duck/spool';
import type { Workspace } from '../../duck/workspace';
import type { Column } from '../../model/column';
import { permanentError } from '../../model/failure';
import { quoteTable, type TableName } from '../database/dialect';
import type { Loaded } from '../database/driver';
import { render, type Sql, sql } from '../database/sql';
import { sqliteDialect } from './dialect';
import type { Link } from './link';
import { transferOf } from './values';

const MOST_PARAMETERS = 30_000;
const LONGEST_TURN_MS = 20;

/** Joins fields as a balanced tree, since SQLite limits an expression's depth to 1,000. */
function joined(fields: string[]): string {
  if (fields.length === 1) return fields.join();
  const half = fields.length >> 1;
  return `(${joined(fields.slice(0, half))} || ',' || ${joined(fields.slice(half))})`;
}

/**
 * The rows of a SELECT of `csvField`s, as CSV. They are fetched as bytes, because libsql cuts text at a NUL and
 * aborts the process on text that is not UTF-8.
 */
export async function* csvChunks(link: Link, select: Sql, width: number): AsyncGenerator<Chunk> {
  const names = Array.from({ length: width }, (_name, at) => `f${at}`);
  const { text, values } = render(
    sql`WITH penstock_fields (${names.join(', ')}) AS (${select})
      SELECT CAST(${joined(names)} || char(10) AS BLOB) FROM penstock_fields`,
    () => '?',
  );
  const [[encoding] = []] = await link.all('PRAGMA encoding');
  const rows = await link.rows(await link.prepare(text), values);
  link.holdLock(true);
  let [lines, bytes, turnEnds] = [[] as Uint8Array[], 0, performance.now() + LONGEST_TURN_MS];
  for (const [line] of rows as Iterable<[Uint8Array]>) {
    lines.push(line);
    bytes += line.length;
    if (bytes < CHUNK_BYTES && (lines.length % 100 !== 0 || performance.now() < turnEnds)) continue;
    yield chunkOf(lines, encoding);
    await nextTurn();
    [lines, bytes, turnEnds] = [[], 0, performance.now() + LONGEST_TURN_MS];
  }
  link.holdLock(false);
  yield chunkOf(lines, encoding);
}

function chunkOf(lines: Uint8Array[], encoding: unknown): Chunk {
  const data = Buffer.concat(lines);
  const rows = lines.length;
  if (encoding !== 'UTF-8') return { data: (encoding === 'UTF-16be' ? data.swap16() : data).toString('utf16le'), rows };
  if (isUtf8(data)) return { data, rows };
  const row = Buffer.from(lines.find((line) => !isUtf8(line)) ?? []).toString('utf8', 0, 200);
  throw permanentError(
    'BAD_VALUE',
    `This row holds text that is not UTF-8: ${row.trim()}. Mend it, or read the column as BLOB with source.types.`,
  );
}

export async function insertBatch(
  link: Link,
  table: TableName,
  columns: readonly Column[],
  batch: Batch,
  work: Workspace,
): Promise<Loaded> {
  const transfers = columns.map(transferOf);
  const tuple = `(${transfers.map(({ marker }) => marker).join(', ')})`;
  const names = columns.map(({ name }) => sqliteDialect.quoteName(name)).join(', ');
  const insert = (rows: number) =>
    link.prepare(`INSERT INTO ${quoteTable(sqliteDialect, table)} (${names}) VALUES ${Array(rows).fill(tuple).join()}`);
  const groupSize = Math.min(512, 2 ** Math.floor(Math.log2(MOST_PARAMETERS / columns.length)));
  const fullGroup = batch.rows >= groupSize ? await insert(groupSize) : undefined;
  const loaded = { rows: 0, bytes: 0 };
  for await (const rows of work.stream(
    `SELECT ${transfers.map(({ select }) => select).join(', ')} FROM (${batch.sql}\n)`,
  )) {
    for (let start = 0; start < rows.length; start += groupSize) {
      const group = rows.slice(start, start + groupSize);
      const values = group.flatMap((row) => transfers.map((transfer, at) => transfer.parameter(row[at])));
      await link.all((group.length === groupSize ? fullGroup : undefined) ?? (await insert(group.length)), values);
      loaded.rows += group.length;
      for (const value of values) loaded.bytes += typeof value === 'string' ? value.length : 8;
    }
  }
  return loaded;
}
