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
  pairs: Pair[];
  /** 1 where the row deletes its key, and 0 elsewhere. */
  isDeleted?: string;
}

function unionOf(sources: string[]): string {
  if (sources.length === 1) return sources.join();
  const rest = sources.length > UNION_TERMS ? [unionOf(sources.slice(UNION_TERMS))] : [];
  return `(${[...sources.slice(0, UNION_TERMS), ...rest].map((from) => `SELECT * FROM ${from} AS u`).join(' UNION ALL ')})`;
}

/** The staging column for a delete marker. It is a number, since not every database has booleans. */
export const markerColumn = (name: string): Column => ({ name, type: 'INTEGER', nullable: true });

export function stagedRows(
  dialect: Dialect,
  target: TableInfo,
  columns: readonly Column[],
  staging: { tables: readonly TableName[]; count: number; deleteMarker?: string },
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
    isDeleted: staging.deleteMarker === undefined ? undefined : stagedAs(staging.deleteMarker),
  };
}

export function pairNamed({ pairs }: StagedRows, name: string, setting: string): Pair {
  const named = pairs.map((pair) => ({ ...pair.column, pair }));
  return requireColumn(named, name, setting).pair;
}
