import { type Column, TIMESTAMPTZ } from '../../model/column';

export const DIALECT = 'sqlserver';

/** A T-SQL type taken apart. `size` is a length, a precision or the digits of a time; Infinity stands for `max`. */
export interface NativeType {
  base: string;
  size?: number;
  scale?: number;
  collation?: string;
}

const SPELLING = /^(.+?)(?:\((max|\d+)(?:,\s*(\d+))?\))?(?: COLLATE (\w+))?$/i;
const MAX_VARIANT_CHARACTERS = 4000;

const DUCK_TYPES = new Map(
  Object.entries({
    BOOLEAN: ['bit'],
    SMALLINT: ['tinyint', 'smallint'],
    INTEGER: ['int'],
    BIGINT: ['bigint', 'rowversion'],
    FLOAT: ['real'],
    DOUBLE: ['float'],
    'DECIMAL(19,4)': ['money'],
    'DECIMAL(10,4)': ['smallmoney'],
    DATE: ['date'],
    TIME: ['time'],
    TIMESTAMP: ['smalldatetime', 'datetime', 'datetime2'],
    [TIMESTAMPTZ]: ['datetimeoffset'],
    UUID: ['uniqueidentifier'],
    BLOB: ['binary', 'varbinary', 'image', 'geography', 'geometry'],
  }).flatMap(([duckType, bases]) => bases.map((base) => [base, duckType] as const)),
);
const SYNONYMS: Record<string, string> = { timestamp: 'rowversion', numeric: 'decimal' };

export function parseType(spelling: string): NativeType {
  const [, name = spelling, size, scale, collation] = SPELLING.exec(spelling) ?? [];
  const base = name.toLowerCase();
  return {
    base: SYNONYMS[base] ?? base,
    size: size === undefined ? undefined : /max/i.test(size) ? Infinity : Number(size),
    scale: scale === undefined ? undefined : Number(scale),
    collation,
  };
}

/** The type as a CAST takes it. */
export function castType({ base, size, scale }: NativeType): string {
  if (size === undefined) return base;
  return `${base}(${size === Infinity ? 'max' : size}${scale === undefined ? '' : `,${scale}`})`;
}

/** The type as a column's definition takes it. */
export const spellType = (type: NativeType): string => collated(castType(type), type.collation);

export const collated = (text: string, collation?: string): string =>
  collation ? `${text} COLLATE ${collation}` : text;

/** The column's type in SQL Server, if that is where it comes from. */
export const ownType = ({ native }: Column): NativeType | undefined =>
  native?.dialect === DIALECT ? parseType(native.type) : undefined;

/** The type of a column that the catalogue has described. */
export const nativeOf = (column: Column): NativeType => ownType(column) ?? { base: 'nvarchar' };

export function duckTypeOf({ base, size = 18, scale = 0 }: NativeType): string {
  return base === 'decimal' ? `DECIMAL(${size},${scale})` : (DUCK_TYPES.get(base) ?? 'VARCHAR');
}

export const isText = ({ base }: NativeType): boolean => /^n?(char|varchar|text)$/.test(base);
export const isBinary = ({ base }: NativeType): boolean => /^(binary|varbinary|image)$/.test(base);
export const isTime = ({ base }: NativeType): boolean => /date|^time$/.test(base);
/** Whether it holds only the characters of its collation's code page. */
export const isCodePageText = (type: NativeType): boolean => isText(type) && !type.base.startsWith('n');

/** Whether it holds what DuckDB's times, and Delta's, do not: a seventh fractional digit or an offset. */
export function isFinerThanMicroseconds({ base, size = 7 }: NativeType): boolean {
  return base === 'datetimeoffset' || ((base === 'datetime2' || base === 'time') && size === 7);
}

export function columnOf(name: string, type: NativeType, nullable: boolean): Column {
  const length = isText(type) || isBinary(type) ? type.size : undefined;
  const maxLength = type.base === 'sql_variant' ? MAX_VARIANT_CHARACTERS : length;
  return {
    name,
    type: duckTypeOf(type),
    nullable,
    ...(maxLength === undefined || maxLength === Infinity ? {} : { maxLength }),
    native: { dialect: DIALECT, type: spellType(type) },
  };
}
