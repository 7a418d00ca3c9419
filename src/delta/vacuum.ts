import pLimit from 'p-limit';
import { configError } from '../model/failure';
import type { Store, StoredFile } from '../storage/store';
import type { Tombstone } from './actions';
import { vectorUri } from './deletion-vector';
import { pathInTable } from './file-format';
import { commitName, listAll, toListing, versionOf } from './log-listing';
import { fileRetentionMs, logRetentionMs } from './properties';
import { checkWritable } from './protocol';
import type { DeltaTable } from './table';

const REMOVALS_AT_ONCE = 8;
const WEEK_MS = 7 * 86_400_000;
/** What Delta writers leave behind, in the table's folder or a partition's. Anything else there is someone else's. */
const LEFT_BY_A_WRITER =
  /^([^/]*=[^/]*\/)*(part-[^/]*[\da-f]{8}-[\da-f-]{27}[^/]*\.parquet|deletion_vector_[^/]*\.bin|\.penstock-[^/]*\.tmp)$/;

/** A file that no commit names may belong to a running load, so it stays for a week whatever the retention. */
export const orphanCutoff = (): number => Date.now() - WEEK_MS;

/** The data files that no version of the last `retainMs` needs, and those that were never committed. */
export async function expiredFiles(table: DeltaTable, retainMs?: number): Promise<StoredFile[]> {
  const present = await listAll(table.store);
  // After the listing, so that every listed file that has been committed is known.
  await table.refresh();
  const { shape, store, snapshot } = table;
  if (!shape) return [];
  checkWritable(shape.protocol, shape.metadata, false, store.location);
  const ownRetention = fileRetentionMs(shape.metadata);
  if (retainMs !== undefined && retainMs > ownRetention) {
    throw configError(
      'RETENTION_TOO_LONG',
      `${store.location} does not remember removed files for that long. Raise its property ` +
        'delta.deletedFileRetentionDuration instead.',
    );
  }
  const cutoff = Date.now() - (retainMs ?? ownRetention);
  const pathsOf = (files: readonly Tombstone[]) =>
    files
      .flatMap(({ path, deletionVector }) => [path, (deletionVector && vectorUri(deletionVector)) ?? path])
      .map((uri) => pathInTable(uri, store.location));
  const tombstones = [...snapshot.tombstones.values()];
  const recent = tombstones.filter((tombstone) => (tombstone.deletionTimestamp ?? 0) > cutoff);
  const [needed, removed] = [new Set(pathsOf([...table.files, ...recent])), new Set(pathsOf(tombstones))];
  const isOrphan = (file: StoredFile) =>
    LEFT_BY_A_WRITER.test(file.path) && file.modifiedAt < Math.min(cutoff, orphanCutoff());
  return present.filter((file) => !needed.has(file.path) && (removed.has(file.path) || isOrphan(file)));
}

export async function removeFiles(store: Store, files: readonly StoredFile[]): Promise<void> {
  const limit = pLimit(REMOVALS_AT_ONCE);
  await Promise.all(files.map(({ path }) => limit(() => store.remove(path))));
}

/** Deletes the log below the newest checkpoint that is past the log's retention, and returns what that was. */
export async function cleanLog({ log, shape }: DeltaTable, dryRun = false): Promise<StoredFile[]> {
  if (!shape) return [];
  const cutoff = Date.now() - logRetentionMs(shape.metadata);
  const files = await listAll(log.store);
  const old = new Set(files.filter((file) => file.modifiedAt <= cutoff).map((file) => file.path));
  const base = toListing(files).checkpoints.findLast(({ version }) => old.has(commitName(version)));
  const expired = files.filter((file) => versionOf(file.path) < (base?.version ?? 0));
  if (!dryRun) await removeFiles(log.store, expired);
  return expired;
}
