import { type Dialect, quoteTable, type TableName } from './dialect';
import type { Isolation } from './driver';

const LEVELS: Record<Isolation, string> = {
  readUncommitted: 'READ UNCOMMITTED',
  readCommitted: 'READ COMMITTED',
  repeatableRead: 'REPEATABLE READ',
  snapshot: 'REPEATABLE READ',
  serializable: 'SERIALIZABLE',
};

export const isolationSql = (isolation: Isolation = 'readCommitted'): string => LEVELS[isolation];

type Statements = 'createTable' | 'addColumn' | 'dropTable' | 'updateFrom' | 'deleteMatching' | 'insertSelect';

/** The statements that most databases spell alike, for a dialect to start from. */
export function standardSql(quoteName: Dialect['quoteName']): Pick<Dialect, Statements | 'quoteName' | 'countAll'> {
  const quoted = (table: TableName) => quoteTable({ quoteName }, table);
  return {
    quoteName,
    countAll: 'count(*)',
    createTable(table, columns, { primaryKey = [] } = {}) {
      const parts = columns.map(
        ({ name, type, nullable }) => `${quoteName(name)} ${type}${nullable ? '' : ' NOT NULL'}`,
      );
      if (primaryKey.length > 0) parts.push(`PRIMARY KEY (${primaryKey.map(quoteName).join(', ')})`);
      return `CREATE TABLE ${quoted(table)} (${parts.join(', ')})`;
    },
    addColumn: (table, { name, type }) => `ALTER TABLE ${quoted(table)} ADD COLUMN ${quoteName(name)} ${type}`,
    dropTable: (table) => `DROP TABLE IF EXISTS ${quoted(table)}`,
    updateFrom(table, source, on, set) {
      const assignments = set.map(([column, value]) => `${column} = ${value}`).join(', ');
      return `UPDATE ${quoted(table)} AS t SET ${assignments} FROM ${source} AS s WHERE ${on}`;
    },
    deleteMatching: (table, source, on) =>
      `DELETE FROM ${quoted(table)} AS t WHERE EXISTS (SELECT 1 FROM ${source} AS s WHERE ${on})`,
    insertSelect: (table, columns, select) =>
      `INSERT INTO ${quoted(table)} (${columns.map((column) => quoteName(column.name)).join(', ')}) ${select}`,
  };
}

/** The greatest of the values that are not NULL, by a function that gives NULL when any argument is. */
export function greatestIgnoringNull(greatest: string, values: readonly string[]): string {
  return `${greatest}(${values.map((first) => `coalesce(${first}, ${values.join(', ')})`).join(', ')})`;
}
