import { isFloatType, scaleOf } from '../../model/column';

/** The scale of a `target` type that would round some values of the type `from`. */
export function roundingScale(from: string, target: string): number | undefined {
  const scale = scaleOf(target);
  const incoming = isFloatType(from) || from === 'VARCHAR' ? Infinity : (scaleOf(from) ?? 0);
  return scale !== undefined && incoming > scale ? scale : undefined;
}

export const roundingReason = (scale: number): string =>
  scale === 0 ? 'is not a whole number' : `has more than ${scale} decimal places`;
