import { rm } from 'node:fs/promises';
import { quoteName, quoteNames, quoteText } from '../duck/quote';
import type { Workspace } from '../duck/workspace';
import { type Column, TIMESTAMPTZ } from '../model/column';
import { permanentError } from '../model/failure';
import type { Store } from '../storage/store';
import { type DataFile, decodePath } from './actions';
import { convertSql } from './convert';
import type { FileFormat } from './file-format';
import { indexedColumns } from './properties';
import { matchColumns, type TableColumn } from './schema';
import type { Shape } from './shape';
import { statsText, type WrittenFile, writtenStats } from './stats';

export interface WriteOptions {
  /** The columns that the SELECT gives; by default the shape's. The others get NULL. */
  columns?: readonly Column[];
  /** How many rows it gives, if that is known. It saves a pass over small ones. */
  rows?: number;
  /** The most rows in a file. Without it, rows that are neither sorted nor partitioned go to one file. */
  fileRows?: number;
  /** The file that the rows come from. They stay in its partition. */
  origin?: Pick<DataFile, 'partitionValues' | 'tags'>;
  /** Write a file even for no rows. */
  keepEmpty?: boolean;
}

export interface FileTarget {
  store: Store;
  work: Workspace;
  format: FileFormat;
}

type PartitionValues = DataFile['partitionValues'];

/** Small enough that changing one row rewrites little, and large enough to scan well. */
const SORTED_FILE_ROWS = 500_000;
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

/** Writes the rows of `select` as uploaded files that no commit refers to yet, and reports each when it is there. */
export async function writeFiles(
  target: FileTarget,
  shape: Shape,
  select: string,
  options: WriteOptions,
  onFile: (file: DataFile) => void,
): Promise<void> {
  const { work } = target;
  const rows = fileRowsSql(shape, select, options.columns ?? shape.columns);
  const partitions = options.origin ? [] : partitionsOf(shape);
  const order = shape.sortBy.map((column) => column.fileName);
  const fileRows = options.fileRows ?? (order.length > 0 ? SORTED_FILE_ROWS : Infinity);
  const writeOne = async (from: string, partitionValues: PartitionValues) => {
    const file = await writeFile(target, shape, from, partitionValues, options);
    if (file) onFile(file);
  };
  if (partitions.length === 0 && (options.rows ?? Infinity) <= fileRows) {
    await writeOne(`(${rows})${orderBy(order)}`, options.origin?.partitionValues ?? {});
    return;
  }
  // One sorted pass, then a file for each range of it. That holds one file open, however many partitions there are.
  const sorted = work.tempName('sorted');
  const key = partitions.map(partitionTextSql).join(', ');
  const position = quoteName(`${sorted}_position`);
  const sortKey = quoteNames([...partitions.map((column) => column.fileName), ...order]);
  await work.run(
    `CREATE TEMP TABLE ${sorted} AS SELECT *, row_number() OVER () AS ${position}
     FROM (FROM (${rows})${sortKey && ` ORDER BY ${sortKey}`})`,
  );
  try {
    const ranges = await work.rows<{ texts: (string | null)[]; low: number; high: number }>(
      `SELECT [${key}] AS texts, min(${position}) AS low, max(${position}) AS high
       FROM ${sorted} GROUP BY ${quoteNames(partitions.map((column) => column.fileName)) || '()'} ORDER BY low`,
    );
    for (const { texts, low, high } of ranges) {
      const values = Object.fromEntries(partitions.map((column, at) => [column.fileName, texts[at] || null]));
      for (let first = low; high !== null && first <= high; first += fileRows) {
        const range = `${position} BETWEEN ${first} AND ${Math.min(first + fileRows - 1, high)}`;
        await writeOne(`${sorted} WHERE ${range}`, options.origin?.partitionValues ?? values);
      }
    }
  } finally {
    if (!work.signal.aborted) await work.run(`DROP TABLE ${sorted}`);
  }
}

const orderBy = (names: readonly string[]) => (names.length > 0 ? ` ORDER BY ${quoteNames(names)}` : '');

function partitionsOf({ columns, metadata }: Shape): TableColumn[] {
  const names = metadata.partitionColumns.map((name) => name.toLowerCase());
  return names.flatMap((name) => columns.filter((column) => column.field.name.toLowerCase() === name));
}

/** The rows of `select` under the names and types that they have in files. */
function fileRowsSql(shape: Shape, select: string, given: readonly Column[]): string {
  // A subquery renames a column that differs from another only by case, so those are taken by position.
  const byPosition = new Set(given.map(({ name }) => name.toLowerCase())).size < given.length;
  const sources = matchColumns(shape.columns, given);
  const values = shape.columns.map(({ type, fileType, fileName }, at) => {
    const source = sources[at];
    const value = source ? (byPosition ? `#${given.indexOf(source) + 1}` : quoteName(source.name)) : 'NULL';
    return {
      typed: `CAST(${value} AS ${type}) AS c${at}`,
      kept: `${convertSql(`c${at}`, type, fileType)} AS ${quoteName(fileName)}`,
    };
  });
  const list = (part: 'typed' | 'kept') => values.map((value) => value[part]).join(', ');
  return `SELECT ${list('kept')} FROM (SELECT ${list('typed')} FROM (${select}\n))`;
}

function partitionTextSql({ fileName, fileType }: TableColumn): string {
  const name = quoteName(fileName);
  return fileType === TIMESTAMPTZ ? `strftime(${name}, '%Y-%m-%dT%H:%M:%S.%fZ')` : `CAST(${name} AS VARCHAR)`;
}

function partitionFolder(shape: Shape, values: PartitionValues): string {
  const hex = (character: string) => character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0');
  const escape = (text: string) => text.replace(/[^\w.\-\u0080-\uffff]|\.$/g, (character) => `%${hex(character)}`);
  const names = partitionsOf(shape).map((column) => column.fileName);
  return names
    .flatMap((name) => (name in values ? `${escape(name)}=${escape(values[name] || NULL_FOLDER)}` : []))
    .join('/');
}

async function writeFile(
  { store, work, format }: FileTarget,
  shape: Shape,
  from: string,
  partitionValues: PartitionValues,
  { origin, keepEmpty }: WriteOptions,
): Promise<DataFile | undefined> {
  const columns = shape.columns.filter((column) => !column.isPartition);
  const names = columns.map((column) => column.fileName);
  const parquet = work.file('parquet');
  const locals = new Set([parquet]);
  try {
    const [written] = await work.rows<WrittenFile>(
      `COPY (SELECT ${quoteNames(names)} FROM ${from}) TO ${quoteText(parquet)}
       (FORMAT parquet, RETURN_STATS, WRITE_BLOOM_FILTER false)`,
    );
    if (!written || (written.count === 0 && !keepEmpty)) return undefined;
    checkNotNull(shape, written, partitionValues);
    const { local, ...placed } = await format.place(
      {
        local: parquet,
        size: written.file_size_bytes,
        columns: columns.map(({ fileName, fileType }) => ({ key: fileName, name: fileName, type: fileType })),
        partitionFolder: partitionFolder(shape, partitionValues),
        origin,
      },
      work,
    );
    locals.add(local);
    await store.upload(local, decodePath(placed.path));
    const isSorted = (column: TableColumn) => shape.sortBy.some(({ fileName }) => fileName === column.fileName);
    const indexed = columns.filter((column, at) => at < indexedColumns(shape.metadata) || isSorted(column));
    const stats = statsText(written, indexed);
    return { ...placed, partitionValues, modificationTime: Date.now(), dataChange: true, stats };
  } finally {
    await Promise.all([...locals].map((local) => rm(local, { force: true })));
  }
}

function checkNotNull(shape: Shape, written: WrittenFile, partitionValues: PartitionValues): void {
  const hasNull = (column: TableColumn) =>
    column.isPartition ? !partitionValues[column.fileName] : writtenStats(written, column).null_count !== '0';
  const broken = shape.columns.find((column) => !column.nullable && hasNull(column));
  if (broken)
    throw permanentError(
      'BAD_VALUE',
      `The column "${broken.name}" is NOT NULL in the target, and a row has no value for it.`,
    );
}
