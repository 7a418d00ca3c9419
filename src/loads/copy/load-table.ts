import { randomUUID } from 'node:crypto';
import type { SourceShape } from '../../connectors/source';
import type { Batch } from '../../duck/batch';
import { requireColumn } from '../../model/column';
import type { Condition } from '../../model/condition';
import { permanentError } from '../../model/failure';
import { sha256 } from '../../model/hash';
import type { Json } from '../../model/json';
import type { LoadContext, Loaded, LoadOutcome } from '../kind';
import { guardTarget } from './guards';
import { columnsRead, type Layout, layOut } from './layout';
import type { Copy } from './open';
import { planRanges } from './ranges';
import { planRead, type ReadPlan } from './read-plan';
import { openRereads } from './rereads';
import { showState, type Watermark } from './state';
import { commit, totalOf, type Transfer, transfer } from './transfer';

/** What the parts of a split load share. */
interface SplitPlan {
  read: ReadPlan;
  /** The checkpoint that the plan was made from. */
  sequence: number;
  /** A digest of the columns, which must not change between parts. */
  columns: string;
}

/** Loads a table or query in full, by window or from its watermark; in one step, or split into ranges. */
export async function loadTable(copy: Copy<LoadContext>): Promise<LoadOutcome> {
  const { context } = copy;
  const shape = await describeSource(copy);
  const sequence = copy.checkpoint?.sequence ?? 0;
  if (context.split) {
    const plan = context.split.plan as unknown as SplitPlan;
    // Parts that were planned before another load committed are out of date, and the load starts over.
    if (plan.sequence === sequence)
      return continueSplit(copy, shape, withSets(plan.read, copy.state.watermark), plan.columns);
    if ('part' in context.split) return { kind: 'loaded', rows: 0, bytes: 0 };
  }

  const read = await planRead(copy, shape);
  await guardTarget(copy, read.effect);
  const layout = await layOut(copy, shape.columns, read.effect);
  const ranges = await planRanges(copy, shape, read);
  if (!ranges) return finish(copy, shape, layout, read, []);
  const plan: SplitPlan = { read: withSets(read, undefined), sequence, columns: digestOf(layout) };
  return { kind: 'split', plan: plan as unknown as Json, parts: ranges as unknown as Json[] };
}

async function describeSource({ from, source }: Copy): Promise<SourceShape> {
  const shape = await from.describe();
  return {
    ...shape,
    keys: source.keys?.map((name) => requireColumn(shape.columns, name, 'source.keys').name) ?? shape.keys,
  };
}

/** The fingerprints are too large to travel with a split's plan, so they are taken from the checkpoint again. */
function withSets(read: ReadPlan, from: Watermark | undefined): ReadPlan {
  if (!read.watermark || read.effect.kind === 'replace') return read;
  return { ...read, watermark: { ...read.watermark, seen: from?.seen, nulls: from?.nulls } };
}

const digestOf = ({ write }: Layout) => sha256(JSON.stringify(write.columns), 20);

async function continueSplit(
  copy: Copy<LoadContext>,
  shape: SourceShape,
  read: ReadPlan,
  columns: string,
): Promise<Loaded> {
  const { split, files } = copy.context;
  const layout = await layOut(copy, shape.columns, read.effect);
  if (digestOf(layout) !== columns) {
    throw permanentError(
      'SCHEMA_DRIFT',
      'The columns changed while the table was being loaded in parts. Start a new run.',
    );
  }
  if (split && 'part' in split) {
    const where = [...(read.bulk ?? []), ...(split.part as unknown as Condition[])];
    const part = await transfer(
      copy,
      layout,
      copy.from.read({ columns: columnsRead(layout, shape.columns), where, setAside: layout.setAside }),
    );
    const output = `parts/${randomUUID()}.json`;
    await files.write(output, JSON.stringify(part));
    return { kind: 'loaded', rows: totalOf(part.staged, 'rows'), bytes: totalOf(part.staged, 'bytes'), output };
  }

  const parts: Transfer[] = [];
  for (const output of split?.outputs ?? []) {
    const stored = typeof output === 'string' ? await files.read(output) : undefined;
    if (!stored) throw permanentError('PART_MISSING', 'A part of the load is no longer staged. Start a new run.');
    parts.push(JSON.parse(stored.toString()) as Transfer);
  }
  const loaded = await finish(copy, shape, layout, read, parts);
  await removeFiles(copy, split?.outputs ?? []);
  return loaded;
}

/** Reads what `parts` have not, and commits it all. */
async function finish(
  copy: Copy<LoadContext>,
  shape: SourceShape,
  layout: Layout,
  read: ReadPlan,
  parts: Transfer[],
): Promise<Loaded> {
  const rereads = openRereads(copy, shape, layout, read);
  const request = {
    columns: columnsRead(layout, shape.columns, read.watermark && rereads.columns),
    setAside: layout.setAside,
  };
  async function* batches(): AsyncGenerator<Batch> {
    if (read.bulk && parts.length === 0) yield* copy.from.read({ ...request, where: read.bulk });
    yield* rereads.batches(request);
  }
  const own = await transfer(copy, layout, batches());

  const { nullsLeft = 0 } = read;
  if (nullsLeft > 0) copy.context.warn(`${nullsLeft} rows have a NULL watermark and were not copied.`);
  const counted = (loaded: Loaded) =>
    nullsLeft > 0 ? { ...loaded, counts: { ...loaded.counts, nullWatermarks: nullsLeft } } : loaded;
  const hasNews = read.bulk !== undefined || own.staged.length + own.rejects.length > 0;
  if (!hasNews && read.effect.kind === 'add' && copy.existing) return counted(unchanged(copy));

  const loaded = await commit(copy, layout, { watermark: await rereads.watermark() }, own, parts);
  const last = copy.state.watermark;
  await removeFiles(copy, [
    last?.seen?.file,
    read.rereads.some(({ set }) => set === 'nulls') ? last?.nulls?.file : undefined,
  ]);
  return counted(loaded);
}

export function unchanged({ state }: Copy): Loaded {
  return { kind: 'loaded', rows: 0, bytes: 0, before: showState(state), after: showState(state) };
}

/** Tidies up after a commit, which has succeeded whether or not this does. */
async function removeFiles({ context }: Copy, paths: readonly (Json | undefined)[]): Promise<void> {
  for (const path of paths) if (typeof path === 'string') await context.files.remove(path).catch(() => undefined);
}
