import { quoteNames } from '../../../duck/quote';
import type { Workspace } from '../../../duck/workspace';
import { type Column, findColumn } from '../../../model/column';
import { dataColumnsOf, type DimensionSpec } from '../../../model/dimension';
import { configError } from '../../../model/failure';
import type { Settings } from '../../../model/secrets';
import { folderStore } from '../../../storage/folder-store';
import { throughJavaScript } from '../../flow/silver/javascript';
import { Script } from '../../flow/silver/script';
import { LINE, type Snapshot } from './snapshot';

/** Passes the whole snapshot through the module at `path` in the project. */
export async function runHook(
  path: string,
  spec: DimensionSpec,
  snapshot: Snapshot,
  { work, settings, projectFolder }: { work: Workspace; settings: Settings; projectFolder: string },
): Promise<Snapshot> {
  const code = await folderStore(projectFolder).read(path);
  if (!code) throw configError('INVALID_METADATA', `processing_class: the project has no file "${path}".`);
  const script = await Script.write({ name: path, code: String(code) }, work, settings);

  // Values come back as text, and get their types afterwards just as a file's do.
  const line: Column = { name: LINE, type: 'BIGINT', nullable: true };
  const declared = [...spec.natural_key_cols, ...dataColumnsOf(spec).map(([name]) => name)];
  const names = [...snapshot.columns.map(({ name }) => name), ...declared];
  const types = [line, ...names.map((name) => ({ name, type: 'VARCHAR', nullable: true }))];
  const given = { sql: snapshot.sql, columns: [...snapshot.columns, line] };
  const result = await throughJavaScript(script, given, types, work, { atOnce: true });
  if (result.rows === 0) return { ...snapshot, sql: `SELECT * FROM (${snapshot.sql}) LIMIT 0` };

  const columns = result.columns.filter(({ name }) => name !== LINE);
  const items = `${quoteNames(columns.map(({ name }) => name))}, ${findColumn(result.columns, LINE) ? LINE : 'NULL'}`;
  const label = `${snapshot.label} after ${path}`;
  return { ...snapshot, label, columns, unread: [], sql: `SELECT ${items} AS ${LINE} FROM (${result.sql})` };
}
