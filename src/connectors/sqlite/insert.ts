import type { Batch } from '../../duck/batch';
import type { Workspace } from '../../duck/workspace';
import type { Column } from '../../model/column';
import { quoteTable, type TableName } from '../database/dialect';
import type { Loaded } from '../database/driver';
import { sqliteDialect } from './dialect';
import type { Link } from './link';
import { transferOf } from './values';

const MOST_PARAMETERS = 30_000;

/** Inserts a batch with bound values, many rows to a statement. */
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
