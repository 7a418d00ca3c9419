import type { ReadRequest, SourceShape } from '../../connectors/source';
import type { Batch } from '../../duck/batch';
import { findColumn } from '../../model/column';
import { permanentError } from '../../model/failure';
import type { Layout } from './layout';
import type { Copy } from './open';
import type { ReadPlan } from './read-plan';
import { SeenRows } from './seen-rows';
import type { Watermark } from './state';

/** The part of an incremental load that reads rows again: ties, the look-back, and NULL watermarks. */
export function openRereads(copy: Copy, shape: SourceShape, layout: Layout, { rereads, watermark }: ReadPlan) {
  // An append knows a row by its key and watermark, so that an edit does not add it again. An upsert wants the edit.
  const copied = layout.fields.flatMap(({ source }) => source ?? []);
  const isByKey = shape.keys.length > 0 && layout.keys.length === 0;
  const identity = [...new Set([...(isByKey ? shape.keys : copied), ...(watermark?.of ?? [])])];
  const earlier = [watermark?.seen, watermark?.nulls].flatMap((set) => set?.columns ?? []);
  const gone = earlier.find((name) => !findColumn(shape.columns, name));
  if (gone !== undefined && layout.keys.length === 0) {
    throw permanentError(
      'SCHEMA_DRIFT',
      `The source no longer has the column "${gone}", so the rows that tie on the watermark cannot be told from new ones. Reset the watermark, to its present value or to the start.`,
    );
  }
  const setOf = (name: 'seen' | 'nulls') =>
    new SeenRows(copy.context, gone === undefined ? watermark?.[name] : undefined, identity);
  const sets = { seen: setOf('seen'), nulls: setOf('nulls') };

  return {
    /** The source columns that the fingerprints need. */
    columns: [...identity, ...earlier],

    async *batches(request: ReadRequest): AsyncGenerator<Batch> {
      for (const { where, set, remember } of rereads)
        yield* sets[set].unseen(copy.from.read({ ...request, where }), remember);
    },

    /** The watermark to commit, once the batches are read. */
    async watermark(): Promise<Watermark | undefined> {
      const nulls = rereads.some(({ set }) => set === 'nulls') ? await sets.nulls.save() : watermark?.nulls;
      return watermark && { ...watermark, seen: await sets.seen.save(), nulls };
    },
  };
}
