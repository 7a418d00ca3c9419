import { randomUUID } from 'node:crypto';
import { parse as parsePath, relative, resolve, sep } from 'node:path';
import { PlacePool, Places } from '../connectors/places';
import { withWorkspace, type Workspace } from '../duck/workspace';
import type { Job } from '../loads/dimension/job';
import { loadDimension } from '../loads/dimension/load';
import { openSource } from '../loads/dimension/snapshot/sources';
import { lookupOf, lookupTables, targetOf, targetProblem, Writers } from '../loads/dimension/tables';
import { Connection } from '../model/connection';
import type { DimensionSpec } from '../model/dimension';
import { configError, PenstockError } from '../model/failure';
import { parse } from '../model/parse';
import { redact } from '../model/secrets';
import { isoTime, Time } from '../model/time';
import type { DimensionResult, RunDimensionOptions } from './dimensions';
import { metadataNamed, registeredNames } from './metadata';
import { rowsSnapshot } from './rows-snapshot';

/** Loads a dimension in this process, with connections of its own that are closed afterwards. */
export async function loadDirectly(
  connection: Connection,
  name: string,
  written: DimensionSpec,
  options: RunDimensionOptions,
): Promise<DimensionResult> {
  const projectFolder = resolve(options.folder ?? '.');
  const settings = options.settings ?? process.env;
  const { root } = parsePath(projectFolder);
  const ends = { target: checked(connection), source: checked(options.source ?? { type: 'folder', path: root }) };
  // With the whole disk as the source, a path may be absolute, or climb out of the folder.
  const locate = (path: string) =>
    options.source ? path : relative(root, resolve(projectFolder, path)).replaceAll(sep, '/');
  const spec = withPaths(written, locate, options.batchId);
  const target = targetOf(spec, { connection: 'target' });
  const problem = targetProblem(ends.target, target);
  if (problem) throw configError('INVALID_METADATA', `"${name}": ${problem}.`);

  const pool = new PlacePool(settings, projectFolder);
  const places = new Places(pool, (end) => (end === 'target' ? ends.target : ends.source));
  const warnings: string[] = [];
  const hook = spec.processing_class;
  const jobIn = (work: Workspace): Job => ({
    name,
    spec,
    target,
    work,
    places,
    time: parse(Time, options.asOf ?? isoTime(), 'asOf'),
    token: randomUUID(),
    async source() {
      if (options.reader) return rowsSnapshot(work, spec, written.filepath, await options.reader(written.filepath));
      if (spec.filepath) return openSource({ places, work }, { connection: 'source', path: spec.filepath }, {});
      throw configError('INVALID_METADATA', `"${name}" needs a filepath, or else a reader.`);
    },
    hook: hook
      ? async (rows) =>
          (await import('../loads/dimension/snapshot/hook')).runHook(hook, spec, rows, {
            work,
            settings,
            projectFolder,
          })
      : undefined,
    lookupTables(dependency) {
      const all = registeredNames().map((id) => ({ id, table: targetOf(metadataNamed(id), { connection: 'target' }) }));
      const wanted = lookupOf(dependency, target);
      const writers = new Writers(all).forLookup(wanted, target);
      return Promise.resolve(
        lookupTables(
          wanted,
          writers.flatMap(({ table }) => table ?? []),
        ),
      );
    },
    archiveStore: () => places.store('source'),
    warn: (message) => void warnings.push(message),
  });

  try {
    const outcome = await withWorkspace((work) => loadDimension(jobIn(work), options), options.signal);
    const archive = outcome.archive && !options.source ? resolve(root, outcome.archive) : outcome.archive;
    return { ...outcome, archive, warnings };
  } catch (error) {
    if (!(error instanceof PenstockError)) throw error;
    throw new PenstockError(error.kind, error.code, redact(error.message), error.cause);
  } finally {
    await pool.close();
  }
}

/** Nothing stores a script's connection, so its connection string may hold a password. */
function checked(connection: Connection): Connection {
  const stored =
    'connectionString' in connection && connection.connectionString ? { connectionString: '${GIVEN}' } : {};
  parse(Connection, { ...connection, ...stored }, 'The connection', 'INVALID_CONNECTION');
  return connection;
}

function withPaths(spec: DimensionSpec, locate: (path: string) => string, batchId: string | undefined): DimensionSpec {
  const { filepath, archive_path: path, archive_config: config } = spec;
  return {
    ...spec,
    filepath: filepath && locate(filepath),
    archive_path: path && locate(path),
    archive_batch_id: batchId ?? spec.archive_batch_id,
    archive_config: config && { base_dir: locate(config.base_dir), batch_id: batchId ?? config.batch_id },
  };
}
