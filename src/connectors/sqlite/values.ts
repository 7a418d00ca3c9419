import { quoteName } from '../../duck/quote';
import { exactCast, type SpoolField } from '../../duck/spool';
import { type Column, decimalOf, isFloatType, isNestedType, isTemporalType, scaleOf } from '../../model/column';
import type { Json } from '../../model/json';
import { numberAsMoment } from './moments';
import { blankIsNull } from './types';

/** A REAL in as few digits as give it back. */
const shortest = (
  value: string,
) => `CASE WHEN CAST(CAST(${value} AS TEXT) AS REAL) = ${value} THEN CAST(${value} AS TEXT)
  ELSE printf('%!.17g', ${value}) END`;

function realAs(type: string, value: string): string {
  if (isFloatType(type)) return `printf('%!.18e', ${value})`;
  const scale = scaleOf(type);
  if (scale === undefined) return shortest(value);
  // Arithmetic leaves 0.30000000000000004 in a NUMERIC(10,2). That much is the REAL's error, and not a digit.
  const isNear = `abs(${value} - round(${value}, ${scale})) <= min(1e-${scale + 5}, abs(${value}) * 1e-9)`;
  return `CASE WHEN ${scale > 0 ? `${isNear} OR abs(${value}) < 1e-${scale + 10}` : 'false'} THEN printf('%.${scale}f', ${value})
    ELSE CAST(${value} AS TEXT) END`;
}

/** A value of any storage class as one CSV field. Building the row in SQLite is faster than fetching each value. */
export function csvField(column: Column, value: string): string {
  const { type } = column;
  if (type === 'BLOB') return `CASE WHEN ${value} IS NULL THEN '' ELSE '"' || hex(${value}) || '"' END`;
  const moment = `coalesce(${numberAsMoment(value)}, ${value})`;
  const quoted = `'"' || replace(${value}, '"', '""') || '"'`;
  return `CASE typeof(${value}) WHEN 'text' THEN ${blankIsNull(column) ? `iif(${value} = '', '', ${quoted})` : quoted}
    WHEN 'integer' THEN ${isTemporalType(type) ? moment : value} WHEN 'null' THEN ''
    WHEN 'real' THEN ${isTemporalType(type) ? moment : realAs(type, value)}
    ELSE '\\x' || lower(hex(${value})) END`;
}

/** A condition that is true where the value is NULL or needs no check, for the types that have such values. */
export function isPlainSql({ type }: Column, value: string): string | undefined {
  const storedAs = (classes: string) => `typeof(${value}) IN (${classes}, 'null')`;
  if (type === 'BIGINT') return storedAs("'integer'");
  if (type === 'DOUBLE') return storedAs("'integer', 'real'");
  if (type === 'DATE' || type === 'TIMESTAMP') {
    // Adding nothing turns a day that does not exist into one that does.
    const spelt = `${type === 'DATE' ? 'date' : 'datetime'}(${value}, '+0 days')`;
    return `(${value} IS NULL OR ${spelt} IS replace(${value}, 'T', ' ') AND ${value} GLOB '[1-9]*')`;
  }
  const decimal = decimalOf(type);
  if (!decimal) return undefined;
  const fits = `${value} = round(${value}, ${decimal.scale}) AND abs(${value} * 1.0) < 1e${decimal.precision - decimal.scale}`;
  return `${storedAs("'integer', 'real'")} AND (${value} IS NULL OR ${fits})`;
}

export function fieldOf({ name, type }: Column): SpoolField {
  if (type === 'TIME') {
    return {
      name,
      type,
      decode: (text) => `CASE WHEN regexp_matches(${text}, '^[\\d:.]+$') THEN TRY_CAST(${text} AS TIME) END`,
    };
  }
  if (!isTemporalType(type)) return { name, type };
  // DuckDB would also read 05/06/07, as a day in the year 5. It wants seconds before a zone, and no space.
  const isIso = (text: string) => `regexp_matches(${text}, '^(\\d{4,}[-/]\\d\\d[-/]\\d\\d|-?infinity$)')`;
  const tidy = (text: string) =>
    `regexp_replace(regexp_replace(${text}, ' ([+-][\\d:]+)$', '\\1'), '^(.{11}\\d\\d:\\d\\d)([Z+-])', '\\1:00\\2')`;
  const decode = (text: string) =>
    `CASE WHEN ${isIso(text)} THEN coalesce(${exactCast(text, type)}, ${exactCast(tidy(text), type)}) END`;
  return { name, type, decode };
}

export type Parameter = string | number | null;

/** How a DuckDB column gets into SQLite: what to select, the marker to bind it to, and the value to bind. */
export interface Transfer {
  select: string;
  marker: string;
  parameter(value: Json | undefined): Parameter;
}

export function transferOf({ name, type }: Column): Transfer {
  const value = quoteName(name);
  // SQLite would store NaN as NULL, so that one stays text.
  const float = (given: Json | undefined) => (given === null || given === 'NaN' ? given : Number(given));
  if (isFloatType(type)) return { select: value, marker: '?', parameter: float };
  const text = type === 'BLOB' ? `hex(${value})` : type === 'BOOLEAN' ? `CAST(${value} AS INTEGER)` : value;
  // SQLite's date functions need the minutes of an offset.
  const suffix = type.endsWith('TIME ZONE') && isTemporalType(type) ? ` || if(isfinite(${value}), ':00', '')` : '';
  return {
    select: `CAST(${isNestedType(type) ? `to_json(${value})` : text} AS VARCHAR)${suffix}`,
    marker: type === 'BLOB' ? 'unhex(?)' : '?',
    parameter: (given) => (typeof given === 'string' ? given : null),
  };
}
