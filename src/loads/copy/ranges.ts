import type { SourceShape } from '../../connectors/source';
import { quoteText } from '../../duck/quote';
import { type Column, decimalOf, holdsTimes, isIntegerType, requireColumn } from '../../model/column';
import type { Condition } from '../../model/condition';
import { MAX_PARTS } from '../../model/copy';
import { configError } from '../../model/failure';
import { isoTime } from '../../model/time';
import type { Copy } from './open';
import type { ReadPlan } from './read-plan';

const SPLIT_ABOVE_ROWS = 10_000_000;
const ROWS_PER_PART = 5_000_000;

const isDivisible = (column: Column) =>
  isIntegerType(column.type) || holdsTimes(column) || decimalOf(column.type) !== undefined;

/**
 * Key ranges that together hold every row of the plan's bulk, or undefined where one activity will do. The least and
 * greatest keys only set the stride: the first and last ranges are open, so a row outside them is not lost.
 */
export async function planRanges(
  copy: Copy,
  shape: SourceShape,
  { bulk }: ReadPlan,
): Promise<Condition[][] | undefined> {
  const { split, watermark, column: window } = copy.context.object.load;
  if (split === false || !bulk || (!split && (shape.estimatedRows ?? 0) <= SPLIT_ABOVE_ROWS)) return undefined;

  const candidates =
    split?.column === undefined ? [...shape.keys, ...(watermark ?? []), ...(window ? [window] : [])] : [split.column];
  const column = candidates.map((name) => requireColumn(shape.columns, name, 'load.split.column')).find(isDivisible);
  if (!column && split)
    throw configError('INVALID_ROW', 'load.split.column: name an integer, decimal, date or time column to split by.');
  if (!column) return undefined;

  const isWholeTable = bulk.length === 0 && copy.source.filter === undefined;
  const rows = async () => (isWholeTable ? shape.estimatedRows : undefined) ?? copy.from.count(bulk);
  const parts = split?.parts ?? Math.min(MAX_PARTS, Math.ceil((await rows()) / ROWS_PER_PART));
  if (parts < 2) return undefined;

  const of = [column.name];
  const cuts = await cutsOf(copy, column, bulk, parts);
  if (cuts.length === 0) return undefined;
  const ranges = [...cuts, undefined].map((upper, at): Condition[] => {
    const lower = cuts[at - 1];
    return [
      ...(lower === undefined ? [] : [{ of, is: '>=' as const, value: lower }]),
      ...(upper === undefined ? [] : [{ of, is: '<' as const, value: upper }]),
    ];
  });
  return column.nullable ? [...ranges, [{ of, is: 'null' }]] : ranges;
}

async function cutsOf({ from, context }: Copy, column: Column, where: Condition[], parts: number): Promise<string[]> {
  const { name } = column;
  const bounds = [await from.bound('min', [name], where), await from.bound('max', [name], where)];
  const isTime = holdsTimes(column);
  const whole = (bound: string) =>
    isTime
      ? `epoch(TRY_CAST(${quoteText(bound)} AS TIMESTAMPTZ))`
      : `TRY_CAST(${quoteText(bound.replace(/\.\d*$/, ''))} AS HUGEINT)`;
  const [least, greatest] = bounds.map(
    (bound) => `CAST(TRY_CAST(${bound === undefined ? 'NULL' : whole(bound)} AS HUGEINT) AS VARCHAR)`,
  );
  const [row] = await context.work.rows<{ low: string | null; high: string | null }>(
    `SELECT ${least} AS low, ${greatest} AS high`,
  );
  if (!row?.low || !row.high) return [];

  const [low, high] = [BigInt(row.low), BigInt(row.high)];
  const steps = Array.from(
    { length: parts - 1 },
    (_cut, at) => low + ((high - low + 1n) * BigInt(at + 1)) / BigInt(parts),
  );
  return [...new Set(steps)]
    .filter((cut) => cut > low)
    .map((cut) => (isTime ? isoTime(Number(cut) * 1000) : String(cut)));
}
