import { findColumn, requireColumn } from '../../model/column';
import type { SourceSpec } from '../../model/endpoints';
import type { Store } from '../../storage/store';
import type { SourceContext } from '../connector';
import type { Source } from '../source';
import { batchSource, narrowBatches } from './batch-source';
import { type FileSet, openFileSet } from './file-set';
import { listFiles, requireFiles } from './listing';
import { badFile } from './reader';
import { nextFiles } from './seen-files';

/** The files that `source.path` names, as one table. A load lists them once, so all its reads see the same ones. */
export function fileSource(store: Store, spec: SourceSpec, context: SourceContext): Source {
  const { work } = context;
  const narrowing = { ...context, filter: spec.filter };
  let opened: Promise<FileSet> | undefined;
  const allFiles = () => (opened ??= openAll(store, spec, context));

  return {
    ...batchSource({
      ...narrowing,
      describe: async () => ({ columns: (await allFiles()).columns, keys: [] }),
      async *batches({ setAside }) {
        yield* (await allFiles()).batches(setAside);
      },
    }),

    async changes(position, request) {
      const listed = await listFiles(store, spec);
      let step = nextFiles(listed, position, spec);
      for (; step; step = nextFiles(listed, step.position, spec)) {
        const set = await openFileSet(store, step.files, spec, work);
        if (set.columns.length === 0) continue;
        // New files may lack a column that earlier ones had.
        const missing = (request.columns ?? []).filter((name) => !findColumn(set.columns, name));
        if (position === undefined) missing.forEach((name) => requireColumn(set.columns, name, 'The columns to read'));
        const names = request.columns?.filter((name) => !missing.includes(name));
        return {
          columns: names?.map((name) => requireColumn(set.columns, name, 'The columns to read')) ?? set.columns,
          batches: narrowBatches(narrowing, set.columns, set.batches(request.setAside), { columns: names }),
          position: step.position,
          isSnapshot: false,
          more: step.more,
        };
      }
      return undefined;
    },
  };
}

async function openAll(store: Store, spec: SourceSpec, { work }: SourceContext): Promise<FileSet> {
  const files = await requireFiles(store, spec);
  const set = await openFileSet(store, files, spec, work);
  if (set.columns.length === 0) {
    const others = files.length > 1 ? ', like every other file there,' : '';
    throw badFile(
      files[0]?.path ?? store.location,
      `it is empty${others} and names no columns, so nothing was loaded.`,
    );
  }
  for (const name of Object.keys(spec.types ?? {})) requireColumn(set.columns, name, 'source.types');
  return set;
}
