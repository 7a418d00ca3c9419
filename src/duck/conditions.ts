import { type Column, isTemporalType, requireColumn, TIMESTAMPTZ } from '../model/column';
import type { Condition, Operand } from '../model/condition';
import { quoteNames, quoteText } from './quote';

export function operandSql(of: Operand): string {
  return of.length === 1 ? quoteNames(of) : `greatest(${quoteNames(of)})`;
}

/** Conditions as one DuckDB expression over `columns`. */
export function conditionsSql(conditions: readonly Condition[], columns: readonly Column[]): string {
  const parts = conditions.map((condition) => {
    const operand = operandSql(condition.of);
    if (!('value' in condition)) return `${operand} IS ${condition.is === 'null' ? '' : 'NOT '}NULL`;
    const { type } = requireColumn(columns, condition.of[0] ?? '', 'A condition');
    // A cast to the column's own type would drop a zone, or cut a time off for a DATE. The session's zone is UTC.
    const comparedAs = isTemporalType(type) && type !== 'TIMESTAMP_NS' ? TIMESTAMPTZ : type;
    return `${operand} ${condition.is} CAST(${quoteText(condition.value)} AS ${comparedAs})`;
  });
  return parts.join(' AND ') || 'true';
}
