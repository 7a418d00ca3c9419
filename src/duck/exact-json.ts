import { DuckDBTypeId, type DuckDBValueConverter, JsonDuckDBValueConverter } from '@duckdb/node-api';
import type { Json } from '../model/json';

const MICROS_PER_SECOND = 1_000_000n;

/**
 * DuckDB values as JSON with no digit lost: an integer is a number up to 2^53 and text beyond, a decimal is text,
 * and an instant is written in UTC whatever the process's zone.
 */
export const exactJson: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (type.typeId === DuckDBTypeId.TIMESTAMP_TZ && value !== null && typeof value === 'object' && 'micros' in value) {
    return instantText(value.micros) ?? String(value);
  }
  return (JsonDuckDBValueConverter as DuckDBValueConverter<Json>)(value, type, converter);
};

function instantText(micros: bigint): string | undefined {
  const fraction = ((micros % MICROS_PER_SECOND) + MICROS_PER_SECOND) % MICROS_PER_SECOND;
  const wholeSeconds = new Date(Number((micros - fraction) / 1000n));
  if (Number.isNaN(wholeSeconds.getTime())) return undefined;
  const digits = String(fraction).padStart(6, '0').replace(/0+$/, '');
  return wholeSeconds.toISOString().replace(/\.000Z$/, digits === '' ? 'Z' : `.${digits}Z`);
}
