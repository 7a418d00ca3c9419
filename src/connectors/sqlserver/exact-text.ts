import { isCodePageText, isText, isTime, type NativeType } from './native-type';

const LONGEST_SIZED_TEXT = 4000;

/**
 * A value as nvarchar with nothing lost, or undefined where the driver's own decoding is exact. Left to the driver,
 * decimals and money would pass through a double, times through a Date, and varchar through its own code pages.
 */
export function exactText(type: NativeType, value: string): string | undefined {
  // SQL Server puts a space before the offset, which DuckDB and Spark do not read.
  if (type.base === 'datetimeoffset')
    return `REPLACE(REPLACE(CONVERT(nvarchar(34), ${value}, 121), ' +', '+'), ' -', '-')`;
  if (isTime(type)) return `CONVERT(nvarchar(34), ${value}, ${type.base === 'date' ? 23 : 121})`;
  if (isCodePageText(type)) {
    const { size = Infinity } = type;
    return `CAST(${value} AS nvarchar(${size <= LONGEST_SIZED_TEXT ? size : 'max'}))`;
  }
  switch (type.base) {
    case 'decimal':
      return `CONVERT(nvarchar(41), ${value})`;
    case 'money':
    case 'smallmoney':
      return `CONVERT(nvarchar(21), CAST(${value} AS decimal(19,4)))`;
    case 'sql_variant':
      return variantText(value);
    case 'ntext':
    case 'xml':
    case 'json':
    case 'vector':
    case 'hierarchyid':
      return `CAST(${value} AS nvarchar(max))`;
    default:
      return undefined;
  }
}

/** Any value as text, for a column of text. A plain cast would keep six digits of a float, and no seconds of a time. */
export function anyAsText(type: NativeType, value: string): string {
  if (isText(type)) return value;
  if (type.base === 'float' || type.base === 'real') return `CONVERT(nvarchar(30), CAST(${value} AS float), 3)`;
  if (type.base === 'varbinary') return `CONVERT(nvarchar(max), ${value}, 1)`;
  return exactText(type, value) ?? `CAST(${value} AS nvarchar(40))`;
}

/** A time as the type `to` should take it. A cast alone would drop an offset, where a zoneless column holds UTC. */
export const timeFor = (from: NativeType, value: string, to: NativeType): string =>
  from.base === 'datetimeoffset' && to.base !== from.base
    ? `CAST(SWITCHOFFSET(${value}, '+00:00') AS datetime2(7))`
    : value;

function variantText(value: string): string {
  const held = `CAST(SQL_VARIANT_PROPERTY(${value}, 'BaseType') AS nvarchar(128))`;
  const when = (bases: string[], base: string, cast: string) =>
    `WHEN ${held} IN ('${bases.join("', '")}') THEN ${anyAsText({ base }, `CAST(${value} AS ${cast})`)}`;
  return `CASE ${[
    when(['float', 'real'], 'float', 'float'),
    when(['money', 'smallmoney'], 'money', 'money'),
    when(['binary', 'varbinary'], 'varbinary', 'varbinary(8000)'),
    when(['datetime', 'smalldatetime'], 'datetime', 'datetime'),
  ].join(' ')} ELSE CAST(${value} AS nvarchar(max)) END`;
}
