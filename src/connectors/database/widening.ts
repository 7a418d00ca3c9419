import { type Column, decimalOf, isIntegerType } from '../../model/column';
import { isFloatType } from './type-kinds';

/** The decimal digits that each integer type can need. */
const INTEGER_DIGITS: Record<string, number> = {
  TINYINT: 3,
  UTINYINT: 3,
  SMALLINT: 5,
  USMALLINT: 5,
  INTEGER: 10,
  UINTEGER: 10,
  BIGINT: 19,
  UBIGINT: 20,
};

function digitsOf(type: string): { whole: number; scale: number } | undefined {
  const decimal = decimalOf(type);
  if (decimal) return { whole: decimal.precision - decimal.scale, scale: decimal.scale };
  const whole = INTEGER_DIGITS[type];
  return whole === undefined ? undefined : { whole, scale: 0 };
}

function widerType(existing: string, incoming: string): string | undefined {
  if (existing === 'DATE' && incoming.startsWith('TIMESTAMP')) return incoming;
  const [has, needs] = [digitsOf(existing), digitsOf(incoming)];
  if (isFloatType(incoming)) {
    const fitsDouble = existing === 'FLOAT' ? incoming === 'DOUBLE' : has?.scale === 0 && has.whole <= 15;
    return fitsDouble ? 'DOUBLE' : undefined;
  }
  if (!has || !needs || (needs.whole <= has.whole && needs.scale <= has.scale)) return undefined;
  if (isIntegerType(existing) && isIntegerType(incoming)) return incoming;
  const [whole, scale] = [Math.max(has.whole, needs.whole), Math.max(has.scale, needs.scale)];
  return whole + scale <= 38 ? `DECIMAL(${whole + scale},${scale})` : undefined;
}

/**
 * The column that holds the values of both, when `existing` does not and one exists. Text of unknown length widens
 * nothing: a limit that someone set on the target is then checked against the values.
 */
export function widened(existing: Column, incoming: Column): Column | undefined {
  if (existing.type === incoming.type) {
    return (incoming.maxLength ?? 0) > (existing.maxLength ?? Infinity) ? incoming : undefined;
  }
  const type = widerType(existing.type, incoming.type);
  return type === undefined ? undefined : { name: existing.name, type, nullable: existing.nullable };
}
