import { quoteName } from '../../duck/quote';
import type { SpoolField } from '../../duck/spool';
import {
  type Column,
  isFloatType,
  isIntegerType,
  isNestedType,
  isNumberType,
  isTemporalType,
  scaleOf,
} from '../../model/column';
import { duckTypeOf } from './types';

const nativeTypeOf = ({ native }: Column) => duckTypeOf(native?.type ?? '');

/** How a value's bytes become the text that is spooled. */
export const encodingOf = (column: Column): BufferEncoding =>
  column.type === 'BLOB' || nativeTypeOf(column) === 'BLOB' ? 'hex' : 'utf8';

export function fieldOf(column: Column): SpoolField {
  const { name, type } = column;
  if (type !== nativeTypeOf(column) || type === 'BLOB') return { name, type };
  if (isNumberType(type) || type === 'VARCHAR') return { name, type, isTrusted: true };
  // A zero date, or a time that is a duration, has no DuckDB value.
  return { name, type, decode: (text) => `TRY_CAST(${text} AS ${type})` };
}

/** DuckDB SQL that spells a column's value as a MySQL constant. */
export function literalOf({ name, type }: Column): string {
  const value = quoteName(name);
  const text = (expression: string) => `'_utf8mb4 X''' || hex(CAST(${expression} AS VARCHAR)) || ''''`;
  const quoted = (expression: string) => `'''' || CAST(${expression} AS VARCHAR) || ''''`;
  const spell = () => {
    if (type === 'BLOB') return `'X''' || hex(${value}) || ''''`;
    if (type === 'BOOLEAN') return `CAST(CAST(${value} AS INTEGER) AS VARCHAR)`;
    if (isIntegerType(type) || scaleOf(type) === 0) return `CAST(${value} AS VARCHAR)`;
    // MySQL reads a float as a double first, and takes the largest one's shortest spelling to be out of range.
    if (isFloatType(type)) return quoted(`CAST(${value} AS DOUBLE)`);
    if (isTemporalType(type) && type !== 'DATE') return quoted(`CAST(${value} AS TIMESTAMP)`);
    return text(isNestedType(type) ? `to_json(${value})` : value);
  };
  return `coalesce(${spell()}, 'NULL')`;
}
