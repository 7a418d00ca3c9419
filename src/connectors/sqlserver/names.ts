import { quoteTable, type TableName } from '../database/dialect';

/** Babelfish does not read a doubled bracket. Every session has QUOTED_IDENTIFIER on. */
export const quoteName = (name: string): string =>
  name.includes(']') ? `"${name.replaceAll('"', '""')}"` : `[${name}]`;

export const tableSql = (table: TableName): string => quoteTable({ quoteName }, table);

export const insertInto = (table: TableName, columns: readonly { name: string }[]): string =>
  `INSERT INTO ${tableSql(table)} (${columns.map(({ name }) => quoteName(name)).join(', ')})`;
