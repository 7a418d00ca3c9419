import { type Column, requireColumn } from '../../model/column';
import type { Condition, Operand } from '../../model/condition';
import type { Dialect } from './dialect';
import { joinSql, type Sql, sql } from './sql';

export interface OperandSql {
  /** The column whose type the comparison is made in. */
  column: Column;
  comparable: string;
  stored: string;
}

export function operandSql(dialect: Dialect, of: Operand, columns: readonly Column[]): OperandSql {
  const used = of.map((name) => requireColumn(columns, name, 'A condition'));
  const greatest = (parts: string[]) => (parts.length === 1 ? parts.join() : dialect.greatest(parts));
  const stored = (column: Column) => {
    const name = dialect.quoteName(column.name);
    return dialect.stored?.(column, name) ?? name;
  };
  return {
    column: used.find((column) => column.type !== 'DATE') ?? requireColumn(columns, of[0] ?? '', 'A condition'),
    comparable: greatest(
      used.map((column) => dialect.comparable?.(column, dialect.quoteName(column.name)) ?? stored(column)),
    ),
    stored: greatest(used.map(stored)),
  };
}

export function conditionSql(dialect: Dialect, condition: Condition, columns: readonly Column[]): Sql {
  const { column, comparable, stored } = operandSql(dialect, condition.of, columns);
  if ('value' in condition) return dialect.compare(column, comparable, condition.is, condition.value, stored);
  if (condition.is === 'notNull') return `${stored} IS NOT NULL`;
  return dialect.isNull?.(stored) ?? `${stored} IS NULL`;
}

/** A WHERE clause with a leading space, or nothing. */
export function whereSql(conditions: readonly (Sql | undefined)[]): Sql {
  const all = conditions.flatMap((condition) => (condition === undefined ? [] : [sql`(${condition})`]));
  return all.length === 0 ? '' : sql` WHERE ${joinSql(all, ' AND ')}`;
}
