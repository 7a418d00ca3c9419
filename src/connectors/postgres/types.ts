import { type Column, decimalOf, isNestedType, TIMESTAMPTZ } from '../../model/column';

export const POSTGRES = 'postgres';

const READ_AS: Record<string, string> = {
  boolean: 'BOOLEAN',
  smallint: 'SMALLINT',
  integer: 'INTEGER',
  bigint: 'BIGINT',
  oid: 'BIGINT',
  real: 'FLOAT',
  'double precision': 'DOUBLE',
  money: 'DECIMAL(19,2)',
  bytea: 'BLOB',
  uuid: 'UUID',
  date: 'DATE',
  'time without time zone': 'TIME',
  'timestamp without time zone': 'TIMESTAMP',
  'timestamp with time zone': TIMESTAMPTZ,
};

const CREATED_AS: Record<string, string> = {
  BOOLEAN: 'boolean',
  TINYINT: 'smallint',
  UTINYINT: 'smallint',
  SMALLINT: 'smallint',
  USMALLINT: 'integer',
  INTEGER: 'integer',
  UINTEGER: 'bigint',
  BIGINT: 'bigint',
  UBIGINT: 'numeric(20,0)',
  HUGEINT: 'numeric(38,0)',
  UHUGEINT: 'numeric(38,0)',
  FLOAT: 'real',
  DOUBLE: 'double precision',
  BLOB: 'bytea',
  UUID: 'uuid',
  JSON: 'json',
  INTERVAL: 'interval',
  DATE: 'date',
  TIME: 'time without time zone',
  'TIME WITH TIME ZONE': 'time with time zone',
  TIMESTAMP: 'timestamp without time zone',
  TIMESTAMP_S: 'timestamp without time zone',
  TIMESTAMP_MS: 'timestamp without time zone',
  TIMESTAMP_NS: 'timestamp without time zone',
  [TIMESTAMPTZ]: 'timestamp with time zone',
};

const LONGEST_VARCHAR = 10_485_760;

/** The DuckDB type of a type as format_type spells it. What DuckDB cannot hold whole is read as its text. */
export function duckTypeOf(native: string): string {
  const numeric = /^numeric\((\d+),(-?\d+)\)$/.exec(native);
  if (!numeric) return READ_AS[native.replace(/\(\d+\)/, '')] ?? 'VARCHAR';
  const [precision, scale] = [Number(numeric[1]), Number(numeric[2])];
  const digits = scale < 0 ? precision - scale : Math.max(precision, scale);
  return digits > 38 ? 'VARCHAR' : `DECIMAL(${digits},${Math.max(scale, 0)})`;
}

export function maxLengthOf(native: string): number | undefined {
  const length = /^character(?: varying)?\((\d+)\)$/.exec(native)?.[1];
  return length === undefined ? undefined : Number(length);
}

/** A column keeps its PostgreSQL type, unless it has been given another type on the way. */
export function nativeTypeFor({ type, maxLength, native }: Column): string {
  if (native?.dialect === POSTGRES && duckTypeOf(native.type) === type && maxLengthOf(native.type) === maxLength) {
    return native.type;
  }
  const decimal = decimalOf(type);
  if (decimal) return `numeric(${decimal.precision},${decimal.scale})`;
  if (isNestedType(type)) return 'jsonb';
  if (type === 'VARCHAR' && maxLength && maxLength <= LONGEST_VARCHAR) return `character varying(${maxLength})`;
  return CREATED_AS[type] ?? 'text';
}
