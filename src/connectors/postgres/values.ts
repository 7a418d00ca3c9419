import { quoteName, quoteText } from '../../duck/quote';
import type { SpoolField } from '../../duck/spool';
import { type Column, decimalOf, isTemporalType } from '../../model/column';
import { isNestedType } from '../database/type-kinds';
import { duckTypeOf } from './types';

/** How a column of COPY's output becomes a DuckDB value. */
export function fieldOf({ name, type, native }: Column): SpoolField {
  const nativeType = native?.type ?? '';
  if (type === 'BLOB' && nativeType === 'bytea') return { name, type, decode: (text) => `unhex(${text}[3:])` };
  if (isNestedType(type)) return { name, type, decode: (text) => `TRY(CAST(CAST(${text} AS JSON) AS ${type}))` };
  if (type !== duckTypeOf(nativeType) || nativeType === 'money') return { name, type };
  // NaN is the one value of a numeric that a decimal of the same size lacks.
  if (decimalOf(type)) return { name, type, decode: (text) => `TRY_CAST(${text} AS ${type})` };
  if (isTemporalType(type)) return { name, type, decode: (text) => `TRY_CAST(${withEra(text)} AS ${type})` };
  return { name, type, isTrusted: true };
}

/** DuckDB wants the era after the date, and ignores it at the end. */
const withEra = (text: string) =>
  `CASE WHEN suffix(${text}, ' BC') THEN regexp_replace(${text}, '^(\\S+)(.*) BC$', '\\1 (BC)\\2') ELSE ${text} END`;

/** A DuckDB column as COPY takes it. */
export function copyValue({ name, type }: Column): string {
  const value = quoteName(name);
  if (type === 'BLOB') return `'\\x' || hex(${value})`;
  if (isNestedType(type)) return `to_json(${value})`;
  if (type !== 'VARCHAR') return value;
  const complaint = `BAD_VALUE: The column "${name}" holds a NUL character, which PostgreSQL text cannot.`;
  return `CASE WHEN contains(${value}, chr(0)) THEN error(${quoteText(complaint)}) ELSE ${value} END`;
}
