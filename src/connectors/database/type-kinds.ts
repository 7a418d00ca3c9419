import { decimalOf, isIntegerType } from '../../model/column';

export const isNestedType = (type: string): boolean => /\]$|^(STRUCT|MAP|UNION)\(/.test(type);

export const isFloatType = (type: string): boolean => type === 'FLOAT' || type === 'DOUBLE';

/** The fractional digits of an integer or decimal type; undefined for any other. */
export const scaleOf = (type: string): number | undefined => (isIntegerType(type) ? 0 : decimalOf(type)?.scale);

export const isNumberType = (type: string): boolean => isFloatType(type) || scaleOf(type) !== undefined;

/** The scale of a `target` type that would round some values of the type `from`. */
export function roundingScale(from: string, target: string): number | undefined {
  const scale = scaleOf(target);
  const incoming = isFloatType(from) || from === 'VARCHAR' ? Infinity : (scaleOf(from) ?? 0);
  return scale !== undefined && incoming > scale ? scale : undefined;
}

export const roundingReason = (scale: number): string =>
  scale === 0 ? 'is not a whole number' : `has more than ${scale} decimal places`;
