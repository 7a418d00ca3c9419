import { refuse } from './refusal';
import { duckType, INTEGER_BITS, isFloating, isIntegral, isNested, isNumeric, isTemporal } from './types';
import { isUntyped, sameType, T, type Type, typeName } from './types';
import { fieldOf, fill, mapList, struct, typed, unlessNull, type Value } from './value';

const DAY = String.raw`\d{4}(-\d\d?(-\d\d?`;
const CLOCK = String.raw`\d\d?(:\d\d?(:\d\d?(\.\d*)?)?)?`;
const ZONE = String.raw` ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?|[A-Z][a-z]+/[A-Za-z_/]+)`;
const TRIMMED = String.raw`trim($1, E' \t\r\n')`;

/** DuckDB reads more spellings than Spark does (1_000, 0x10, 2024/01/31, 'epoch'), so a pattern guards each cast. */
const guarded = (pattern: string, sql: string) =>
  String.raw`CASE WHEN regexp_full_match($1, '\s*(?:${pattern})\s*') THEN ${sql} END`;

/** Spark fills in a missing month, day, minute or second. Text that has them all takes the first branch. */
const FIRST_DAY = `TRY_CAST(${TRIMMED} || CASE WHEN contains($1, '-') THEN '-1' ELSE '-1-1' END AS DATE)`;
const TO_DATE = String.raw`CASE WHEN regexp_full_match($1, '\d{4}-\d\d-\d\d') THEN TRY_CAST($1 AS DATE)
  WHEN regexp_full_match($1, '\s*\d{4}(-\d\d?)?\s*') THEN ${FIRST_DAY}
  ELSE TRY_CAST(regexp_extract($1, '^\s*(\d{4}-\d\d?-\d\d?)([ T]|\s*$)', 1) AS DATE) END`;
const toTimestamp = (type: string) => String.raw`CASE
  WHEN regexp_full_match($1, '\d{4}-\d\d-\d\d[ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?') THEN TRY_CAST($1 AS ${type})
  WHEN regexp_full_match($1, '\s*\d{4}(-\d\d?)?\s*') THEN ${FIRST_DAY}
  WHEN regexp_full_match($1, '\s*${DAY}([ T]${CLOCK}(${ZONE})?)?)?)?\s*') AND NOT regexp_matches($1, '[ T]24')
  THEN TRY_CAST(regexp_replace(regexp_replace(${TRIMMED}, '([ T]\d\d?)$', '\1:00'), ' ([Z+-])', '\1') AS ${type}) END`;

const NUMBER = String.raw`[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`;

/** Java writes 1.0E7 where DuckDB writes 10000000.0, and 1.0E-4 for 0.0001. */
const DIGITS = `trim(replace(split_part(CAST(abs($1) AS VARCHAR), 'e', 1), '.', ''), '0')`;
const FLOATING_TEXT = `CASE WHEN isnan($1) THEN 'NaN' WHEN isinf($1) THEN if($1 < 0, '-Infinity', 'Infinity')
  WHEN $1 = 0 OR (abs($1) >= 1e-3 AND abs($1) < 1e7) THEN CAST($1 AS VARCHAR)
  ELSE if($1 < 0, '-', '') || ${DIGITS}[1] || '.' || coalesce(nullif(${DIGITS}[2:], ''), '0') || 'E'
    || CAST(split_part(printf('%.15e', CAST(CAST($1 AS VARCHAR) AS DOUBLE)), 'e', 2) AS INTEGER) END`;

/** Spark's cast without ANSI mode. With `isTry`, a number that does not fit is NULL instead of wrapping round. */
export function cast(value: Value, to: Type, isTry = false): Value {
  const from = value.type;
  if (sameType(from, to) || to.kind === 'unknown') return value;
  if (isUntyped(from)) return typed(value.sql, to);
  const sql = isNested(from) ? castNested(value, to, isTry) : castSimple(value, to, isTry);
  return typed(sql ?? refuse(`${typeName(from)} cannot be read as ${typeName(to)}.`), to);
}

function castSimple({ sql, type: from }: Value, to: Type, isTry: boolean): string | undefined {
  if (isNested(to) || from.kind === 'interval' || to.kind === 'interval') return undefined;
  if (from.kind === 'string') return fill(fromString(to, isTry), sql);
  if (to.kind === 'string') return fill(toString(from), sql);
  if (from.kind === 'binary' || to.kind === 'binary') return undefined;
  if (isTemporal(from) && isTemporal(to)) return sql;
  if (from.kind === 'date') return 'NULL';
  if (isTemporal(from)) {
    const seconds = isIntegral(to) ? `floor(${epochSeconds(sql)})` : epochSeconds(sql);
    return `TRY_CAST(${seconds} AS ${duckType(to)})`;
  }
  if (to.kind === 'date') return undefined;
  if (isTemporal(to)) return `make_timestamp(TRY_CAST(trunc(TRY_CAST(${sql} AS DECIMAL(28,7)) * 1000000) AS BIGINT))`;
  if (to.kind === 'boolean') return `${sql} != 0`;
  if (isIntegral(to) && isNumeric(from)) return fill(toInteger(from, to, isTry), sql);
  // Spark rounds a double's shortest text, so 1.005 becomes 1.01.
  const exact = isFloating(from) && to.kind === 'decimal' ? `CAST(CAST(${sql} AS DOUBLE) AS VARCHAR)` : sql;
  return `TRY_CAST(${exact} AS ${duckType(to)})`;
}

const epochSeconds = (sql: string) => `(CAST(epoch_us(${sql}) AS DECIMAL(20,0)) * 0.000001)`;

function fromString(to: Type, isTry: boolean): string {
  const tryCast = (sql: string) => `TRY_CAST(${sql} AS ${duckType(to)})`;
  if (isIntegral(to)) {
    if (isTry) return guarded(String.raw`[+-]?\d+`, tryCast('$1'));
    // A double holds fifteen digits exactly, and is the quickest way to cut their fraction off.
    return String.raw`CASE WHEN regexp_full_match($1, '-?\d{1,9}(\.\d{1,6})?') THEN ${tryCast('trunc(CAST($1 AS DOUBLE))')}
      WHEN regexp_full_match($1, '\s*[+-]?\d+(\.\d*)?\s*') THEN ${tryCast("split_part($1, '.', 1)")}
      WHEN regexp_full_match($1, '\s*[+-]?\.\d+\s*') THEN 0 END`;
  }
  if (isFloating(to)) return guarded(`${NUMBER}|(?i:[+-]?inf(inity)?|nan)`, tryCast('$1'));
  if (to.kind === 'decimal') return guarded(NUMBER, tryCast('$1'));
  if (to.kind === 'date') return TO_DATE;
  if (to.kind === 'timestamp') return toTimestamp('TIMESTAMPTZ');
  if (to.kind === 'timestamp_ntz') return toTimestamp('TIMESTAMP');
  if (to.kind === 'binary') return 'encode($1)';
  return `CASE WHEN lower(${TRIMMED}) IN ('t', 'true', 'y', 'yes', '1') THEN true
    WHEN lower(${TRIMMED}) IN ('f', 'false', 'n', 'no', '0') THEN false END`;
}

function toString(from: Type): string {
  if (isFloating(from)) return FLOATING_TEXT;
  if (from.kind === 'binary') return "decode($1, 'replace')";
  // DuckDB leaves out the zero before the point where the type has no room for it.
  if (from.kind === 'decimal' && from.precision === from.scale) {
    return String.raw`regexp_replace(CAST($1 AS VARCHAR), '^(-?)\.', '\10.')`;
  }
  return from.kind === 'timestamp' ? 'CAST($1 AS TIMESTAMP)' : '$1';
}

/** As on the JVM: a fraction is cut off, a double stops at the limits, and a wider integer loses its high bits. */
function toInteger(from: Type, to: Type, isTry: boolean): string {
  const bits = INTEGER_BITS[to.kind] ?? 64;
  if ((INTEGER_BITS[from.kind] ?? Infinity) <= bits) return '$1';
  const whole = isIntegral(from) ? '$1' : 'trunc($1)';
  if (isTry) return `TRY_CAST(${whole} AS ${duckType(to)})`;
  const half = 2n ** BigInt(bits - 1);
  const wrap = (sql: string) => `((CAST(${sql} AS HUGEINT) + ${half}) & ${2n * half - 1n}) - ${half}`;
  if (!isFloating(from)) return wrap(whole);
  const limit = bits === 64 ? half : 2n ** 31n;
  const clamped = `CASE WHEN isnan($1) THEN 0 WHEN $1 >= ${limit} THEN ${limit - 1n} WHEN $1 <= -${limit} THEN -${limit}
    ELSE CAST(${whole} AS BIGINT) END`;
  return bits < 32 ? wrap(clamped) : clamped;
}

function castNested({ sql, type: from }: Value, to: Type, isTry: boolean): string | undefined {
  const each = (list: string, a: Type, b: Type) => mapList(list, (item) => cast({ sql: item, type: a }, b, isTry).sql);
  if (to.kind === 'string') return nestedText(sql, from);
  if (from.kind === 'array' && to.kind === 'array') return each(sql, from.element, to.element);
  if (from.kind === 'map' && to.kind === 'map') {
    return unlessNull(
      sql,
      (map) =>
        `map(${each(`map_keys(${map})`, from.key, to.key)}, ${each(`map_values(${map})`, from.value, to.value)})`,
    );
  }
  if (from.kind !== 'struct' || to.kind !== 'struct' || from.fields.length !== to.fields.length) return undefined;
  const fields = (row: string) =>
    to.fields.map((field, at) => ({ ...cast(fieldOf(row, from.fields[at] ?? field), field.type, isTry), ...field }));
  return unlessNull(sql, (row) => struct(fields(row)).sql);
}

function nestedText(sql: string, type: Type): string {
  const show = (value: Value) => `coalesce(${cast(value, T.string).sql}, 'null')`;
  const joined = (list: string, item: (sql: string) => string) => `array_to_string(${mapList(list, item)}, ', ')`;
  if (type.kind === 'array') return `'[' || ${joined(sql, (item) => show({ sql: item, type: type.element }))} || ']'`;
  if (type.kind === 'map') {
    const part = (entry: string, name: 'key' | 'value') => show(fieldOf(entry, { name, type: type[name] }));
    const entries = joined(
      `map_entries(${sql})`,
      (entry) => `${part(entry, 'key')} || ' -> ' || ${part(entry, 'value')}`,
    );
    return `'{' || ${entries} || '}'`;
  }
  const fields = type.kind === 'struct' ? type.fields : [];
  return unlessNull(
    sql,
    (row) => `'{' || ${fields.map((field) => show(fieldOf(row, field))).join(" || ', ' || ")} || '}'`,
  );
}
