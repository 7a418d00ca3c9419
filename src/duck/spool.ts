import type { Batch } from './batch';
import { quoteName, quoteText } from './quote';
import { exactCast } from './spool-casts';
import { type Chunk, type Piece, spoolPieces } from './spool-pieces';
import type { Workspace } from './workspace';

export { exactCast } from './spool-casts';
export { type Chunk, type Piece, spoolPieces } from './spool-pieces';

export const CHUNK_BYTES = 256 * 1024;

/** A column that arrives as text. */
export interface SpoolField {
  name: string;
  /** A DuckDB type. */
  type: string;
  /** DuckDB SQL from the VARCHAR `text` to `type`, giving NULL for a value that does not fit. Default: `exactCast`. */
  decode?: (text: string) => string;
  /** Every value is known to be DuckDB's own spelling of `type`, so it is parsed unchecked, which is faster. */
  isTrusted?: boolean;
}

export interface SpoolOptions {
  /** Hand over rows with a value that does not fit in `Batch.rejected`. Otherwise reading the batch fails. */
  setAside?: boolean;
}

export type SpoolValue = string | number | bigint | boolean | null | undefined;

/** Batches from CSV as PostgreSQL writes it: commas, LF, doubled quotes, and NULL as an empty field without quotes. */
export async function* spoolCsv(
  work: Workspace,
  chunks: AsyncIterable<Chunk>,
  fields: readonly SpoolField[],
  { setAside }: SpoolOptions = {},
): AsyncGenerator<Batch> {
  // Without a header, DuckDB would drop a byte order mark that starts the first value.
  const header = `${fields.map((_field, at) => `c${at}`).join(',')}\n`;
  for await (const piece of spoolPieces(work, chunks, 'csv', header)) {
    const from = readCsv(piece, fields);
    yield setAside && fields.some(isChecked)
      ? await sortedBatch(work, from, fields, piece.rows)
      : { sql: `SELECT ${fields.map(valueOrError).join(', ')} FROM ${from}`, rows: piece.rows };
  }
}

/** Batches from arrays of rows. Only pass a number where it is exact, as a float is. */
export function spoolRows(
  work: Workspace,
  rows: AsyncIterable<readonly (readonly SpoolValue[])[]>,
  fields: readonly SpoolField[],
  options?: SpoolOptions,
): AsyncGenerator<Batch> {
  return spoolCsv(work, csvChunks(rows), fields, options);
}

async function* csvChunks(groups: AsyncIterable<readonly (readonly SpoolValue[])[]>): AsyncGenerator<Chunk> {
  let [data, rows] = ['', 0];
  for await (const group of groups) {
    for (const row of group) {
      data += `${row.map(csvField).join(',')}\n`;
      rows++;
      if (data.length < CHUNK_BYTES) continue;
      yield { data, rows };
      [data, rows] = ['', 0];
    }
  }
  yield { data, rows };
}

function csvField(value: SpoolValue): string {
  if (value === null || value === undefined) return '';
  if (typeof value !== 'string') return Object.is(value, -0) ? '-0' : String(value);
  return `"${value.includes('"') ? value.replaceAll('"', '""') : value}"`;
}

const isChecked = (field: SpoolField): boolean =>
  !field.isTrusted && (field.type !== 'VARCHAR' || field.decode !== undefined);

function readCsv({ path, longestChunk }: Piece, fields: readonly SpoolField[]): string {
  const columns = fields.map((field, at) => `c${at}: ${quoteText(field.isTrusted ? field.type : 'VARCHAR')}`);
  const longestLine = longestChunk + 1024;
  // The parallel reader guesses where rows start, which text that looks like rows can mislead.
  return `read_csv(${quoteText(path)}, columns = {${columns.join(', ')}}, auto_detect = false, header = true,
    delim = ',', quote = '"', escape = '"', new_line = '\\n', nullstr = '', allow_quoted_nulls = false,
    parallel = false, hive_partitioning = false, max_line_size = ${longestLine}, buffer_size = ${longestLine * 2})`;
}

function decoded(field: SpoolField, at: number): string {
  if (!isChecked(field)) return `c${at}`;
  return field.decode ? field.decode(`c${at}`) : exactCast(`c${at}`, field.type);
}

function complaint({ name, type }: SpoolField, at: number): string {
  const advice = `", which does not fit ${type}. Give the column another type in source.types; VARCHAR keeps any value.`;
  return `${quoteText(`The column "${name}" holds "`)} || left(c${at}, 80) || ${quoteText(advice)}`;
}

function valueOrError(field: SpoolField, at: number): string {
  const failure = `CASE WHEN c${at} IS NOT NULL THEN error('BAD_VALUE: ' || ${complaint(field, at)}) END`;
  const value = isChecked(field) ? `coalesce(${decoded(field, at)}, ${failure})` : `c${at}`;
  return `${value} AS ${quoteName(field.name)}`;
}

async function sortedBatch(work: Workspace, from: string, fields: readonly SpoolField[], all: number): Promise<Batch> {
  const misfits = fields.flatMap((field, at) =>
    isChecked(field)
      ? [`WHEN c${at} IS NOT NULL AND (${decoded(field, at)}) IS NULL THEN ${complaint(field, at)}`]
      : [],
  );
  const judged = `(SELECT *, CASE ${misfits.join(' ')} END AS reason FROM ${from}) AS judged`;
  const values = fields.map((field, at) => `${decoded(field, at)} AS ${quoteName(field.name)}`);
  const original = fields.map((field, at) => `${quoteText(field.name)}, CAST(c${at} AS VARCHAR)`);
  const rejects = `SELECT reason AS _error, CAST(json_object(${original.join(', ')}) AS VARCHAR) AS _row
    FROM ${judged} WHERE reason IS NOT NULL`;
  const rows = await work.count(rejects);
  const sql = `SELECT ${values.join(', ')} FROM ${judged} WHERE judged.reason IS NULL`;
  return rows === 0 ? { sql, rows: all } : { sql, rows: all - rows, rejected: { sql: rejects, rows } };
}
