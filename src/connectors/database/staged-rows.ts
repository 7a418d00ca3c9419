import type { Batch } from '../../duck/batch';
import { quoteName } from '../../duck/quote';
import { type Column, requireColumn } from '../../model/column';
import { type Dialect, quoteTable, type TableColumn, type TableName } from './dialect';
import type { TableInfo } from './driver';

/** SQLite allows 500 terms in one UNION. */
const UNION_TERMS = 200;

/** A staged column and the target's column that it goes to. */
export interface Pair {
  column: Column;
  into: TableColumn;
  /** The staged value, under the alias `r`. */
  staged: string;
  /** The staged value as the target takes it. */
  value: string;
}

/** The staging tables of one commit, as SQL. */
export interface StagedRows {
  /** A FROM item with the alias `r`. */
  from: string;
  /** As counted when they were loaded. */
  count: number;
  /** Those that can be written. */
  pairs: Pair[];
  allPairs: Pair[];
}

function unionOf(sources: string[]): string {
  if (sources.length === 1) return sources.join();
  const rest = sources.length > UNION_TERMS ? [unionOf(sources.slice(UNION_TERMS))] : [];
  return `(${[...sources.slice(0, UNION_TERMS), ...rest].map((from) => `SELECT * FROM ${from} AS u`).join(' UNION ALL ')})`;
}

/** The two columns that an upsert stages with each row: its place in the stream, and 1 if it deletes its key. */
export const [POSITION, DELETED] = ['penstock_position', 'penstock_deleted'];
export const UPSERT_COLUMNS: Column[] = [POSITION, DELETED].map((name) => ({ name, type: 'BIGINT', nullable: true }));

export async function* withUpsertColumns(batches: AsyncIterable<Batch>, deleteMarker?: string): AsyncGenerator<Batch> {
  const deleted = deleteMarker === undefined ? '0' : `if(${quoteName(deleteMarker)}, 1, 0)`;
  let before = 0;
  for await (const batch of batches) {
    const added = `${before} + row_number() OVER () AS ${POSITION}, ${deleted} AS ${DELETED}`;
    yield { ...batch, sql: `SELECT *, ${added} FROM (${batch.sql}\n)` };
    before += batch.rows;
  }
}

export function stagedRows(
  dialect: Dialect,
  target: TableInfo,
  columns: readonly Column[],
  staging: { tables: readonly TableName[]; count: number },
): StagedRows {
  const stagedAs = (name: string) => `r.${dialect.quoteName(name)}`;
  const pairs = columns.map((column) => {
    const [into, staged] = [requireColumn(target.columns, column.name, 'The target'), stagedAs(column.name)];
    return { column, into, staged, value: dialect.fromStaging(column, staged, into) };
  });
  return {
    from: `${unionOf(staging.tables.map((table) => quoteTable(dialect, table)))} AS r`,
    count: staging.count,
    pairs: pairs.filter(({ into }) => into.generated !== 'computed'),
    allPairs: pairs,
  };
}

export function pairNamed({ allPairs }: StagedRows, name: string, setting: string): Pair {
  const named = allPairs.map((pair) => ({ ...pair.column, pair }));
  return requireColumn(named, name, setting).pair;
}
