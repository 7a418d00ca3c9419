import { quoteName, quoteText } from '../../duck/quote';
import { type Column, isFloatType, isNestedType, isTemporalType, TIMESTAMPTZ } from '../../model/column';

/** Room for any number, time or GUID. */
export const LONGEST_SCALAR_TEXT = 50;

/** DuckDB SQL for a value as the text that SQL Server casts to its staging type. Binary is hexadecimal. */
export function valueText({ name, type }: Column): string {
  const value = quoteName(name);
  const text = (expression: string) => `CAST(${expression} AS VARCHAR)`;
  const unless = (isOutside: string, fitting: string) => {
    const complaint = `${quoteText(`BAD_VALUE: The column "${name}" holds "`)} || ${text(value)} ||
      '", which SQL Server cannot store. Filter it out, or copy the column as VARCHAR.'`;
    return `CASE WHEN ${isOutside} THEN error(${complaint}) ELSE ${fitting} END`;
  };

  if (type === 'BOOLEAN') return text(`CAST(${value} AS TINYINT)`);
  if (type === 'BLOB') return `hex(${value})`;
  if (isFloatType(type)) return unless(`NOT isfinite(${value})`, text(`CAST(${value} AS DOUBLE)`));
  if (type === 'TIME') return unless(`${value} = TIME '24:00:00'`, text(value));
  if (type === 'TIMESTAMP_NS') return unless(`NOT isfinite(${value})`, `left(${text(value)}, 27)`);
  if (isTemporalType(type)) {
    const utc = type === TIMESTAMPTZ ? `make_timestamp(epoch_us(${value}))` : value;
    const isOutside = `CASE WHEN isfinite(${value}) THEN year(${utc}) NOT BETWEEN 1 AND 9999 ELSE ${value} IS NOT NULL END`;
    return unless(isOutside, text(utc));
  }
  return text(isNestedType(type) ? `to_json(${value})` : value);
}
