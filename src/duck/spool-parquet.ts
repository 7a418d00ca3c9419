// Plain, uncompressed Parquet is little more than DuckDB's own vectors, so DuckDB reads it several times faster than
// CSV. A source that has binary values writes them into `Page`s. Field ids are those of parquet.thrift.
import { decimalOf, TIMESTAMPTZ } from '../model/column';
import type { Batch } from './batch';
import { quoteText } from './quote';
import { type SpoolField, type SpoolOptions, typedBatch } from './spool-fields';
import { type Chunk, spoolPieces } from './spool-pieces';
import { ascii, bool, i32, i64, list, struct, type Thrift, varint } from './spool-thrift';
import type { Workspace } from './workspace';

export const GROUP_ROWS = 16_384;
export const GROUP_BYTES = 1024 * 1024;

const MAGIC = 'PAR1';
const [INT32, INT64, FLOAT, DOUBLE, BYTES, FIXED] = [i32(1), i32(2), i32(4), i32(5), i32(6), i32(7)];
const [PLAIN, RLE, OPTIONAL, UNCOMPRESSED, DATA_PAGE] = [i32(0), i32(3), i32(1), i32(0), i32(0)];
const micros = (isUtc: boolean) => struct({ 1: bool(isUtc), 2: struct({ 2: struct({}) }) });

type SchemaElement = { 1: Thrift } & Record<number, Thrift>;

/** By DuckDB type: 1 is the physical type, 2 its length, 6 the converted type and 10 the logical type. */
const ELEMENTS: Record<string, SchemaElement> = {
  BOOLEAN: { 1: INT32 },
  SMALLINT: { 1: INT32 },
  INTEGER: { 1: INT32 },
  BIGINT: { 1: INT64 },
  FLOAT: { 1: FLOAT },
  DOUBLE: { 1: DOUBLE },
  BLOB: { 1: BYTES },
  DATE: { 1: INT32, 6: i32(6) },
  TIME: { 1: INT64, 10: struct({ 7: micros(false) }) },
  TIMESTAMP: { 1: INT64, 10: struct({ 8: micros(false) }) },
  [TIMESTAMPTZ]: { 1: INT64, 10: struct({ 8: micros(true) }) },
  UUID: { 1: FIXED, 2: i32(16), 10: struct({ 14: struct({}) }) },
};
const TEXT: SchemaElement = { 1: BYTES, 6: i32(0) };

/** A decimal of up to 18 digits is a little-endian 64-bit integer, and a longer one 16 big-endian bytes. */
export const isShortDecimal = (precision: number): boolean => precision <= 18;

function elementOf({ type, isTrusted }: SpoolField): SchemaElement {
  const decimal = isTrusted ? decimalOf(type) : undefined;
  if (!decimal) return (isTrusted ? ELEMENTS[type] : undefined) ?? TEXT;
  const storage: SchemaElement = isShortDecimal(decimal.precision) ? { 1: INT64 } : { 1: FIXED, 2: i32(16) };
  return { ...storage, 6: i32(5), 7: i32(decimal.scale), 8: i32(decimal.precision) };
}

/** One column of a row group: its values in Parquet's PLAIN encoding, and which rows have one. */
export class Page {
  bytes = Buffer.allocUnsafeSlow(1024);
  view = new DataView(this.bytes.buffer);
  private used = 0;
  private hasNulls = false;
  private readonly present = new Uint8Array(GROUP_ROWS / 8).fill(0xff);

  /** Makes room for the next value, and returns where to write it in `bytes` or `view`. */
  add(size: number): number {
    const at = this.used;
    if ((this.used += size) > this.bytes.length) this.grow();
    return at;
  }

  addNull(row: number): void {
    this.present[row >> 3] = (this.present[row >> 3] ?? 0) & ~(1 << (row & 7));
    this.hasNulls = true;
  }

  /** The finished page, in parts that are valid until the next value is added. */
  take(rows: number): Uint8Array[] {
    const groups = Math.ceil(rows / 8);
    // Which rows have a value: a bit for each, or one run of ones.
    const run = this.hasNulls
      ? [...varint(groups * 2 + 1), ...this.present.subarray(0, groups)]
      : [...varint(rows * 2), 1];
    const levels = Buffer.from([0, 0, 0, 0, ...run]);
    levels.writeInt32LE(run.length);
    const size = i32(levels.length + this.used);
    const header = struct({ 1: DATA_PAGE, 2: size, 3: size, 5: struct({ 1: i32(rows), 2: PLAIN, 3: RLE, 4: RLE }) });
    const parts = [Buffer.from(header.bytes), levels, this.bytes.subarray(0, this.used)];
    this.used = 0;
    this.hasNulls = false;
    this.present.fill(0xff);
    return parts;
  }

  private grow(): void {
    const old = this.bytes;
    this.bytes = Buffer.allocUnsafeSlow(Math.max(this.used, old.length * 2));
    this.view = new DataView(this.bytes.buffer);
    this.bytes.set(old);
  }
}

export interface RowGroup extends Chunk {
  pageSizes: number[];
}

/** Empties the pages into a row group. */
export function rowGroupOf(pages: readonly Page[], rows: number): RowGroup {
  const taken = pages.map((page) => page.take(rows));
  const pageSizes = taken.map((parts) => parts.reduce((sum, part) => sum + part.length, 0));
  return { data: Buffer.concat(taken.flat()), rows, pageSizes };
}

function footerOf(elements: SchemaElement[], groups: Omit<RowGroup, 'data'>[]): Buffer {
  let offset = MAGIC.length;
  const rowGroups = groups.map(({ rows, pageSizes }) => {
    const start = offset;
    const chunks = elements.map((element, at) => {
      const [position, size] = [i64(offset), i64(pageSizes[at] ?? 0)];
      offset += pageSizes[at] ?? 0;
      const naming = { 1: element[1], 2: list([PLAIN, RLE]), 3: list([ascii(`c${at}`)]), 4: UNCOMPRESSED };
      return struct({ 2: position, 3: struct({ ...naming, 5: i64(rows), 6: size, 7: size, 9: position }) });
    });
    return struct({ 1: list(chunks), 2: i64(offset - start), 3: i64(rows) });
  });
  const schema = [
    struct({ 4: ascii('root'), 5: i32(elements.length) }),
    ...elements.map((element, at) => struct({ ...element, 3: OPTIONAL, 4: ascii(`c${at}`) })),
  ];
  const rows = groups.reduce((sum, group) => sum + group.rows, 0);
  const { bytes } = struct({ 1: i32(1), 2: list(schema), 3: i64(rows), 4: list(rowGroups) });
  const end = Buffer.from(`....${MAGIC}`);
  end.writeInt32LE(bytes.length);
  return Buffer.concat([Buffer.from(bytes), end]);
}

/** Batches from row groups. A trusted field's values are binary, as `ELEMENTS` says; any other's are UTF-8 text. */
export async function* spoolRowGroups(
  work: Workspace,
  groups: AsyncIterable<RowGroup>,
  fields: readonly SpoolField[],
  options: SpoolOptions = {},
): AsyncGenerator<Batch> {
  const elements = fields.map(elementOf);
  const typed = fields.map(({ type, isTrusted }, at) => (isTrusted ? `CAST(c${at} AS ${type}) AS c${at}` : `c${at}`));
  for await (const { path, rows } of spoolPieces(work, groups, 'parquet', MAGIC, (all) => footerOf(elements, all))) {
    const from = `(SELECT ${typed.join(', ')} FROM read_parquet(${quoteText(path)}, hive_partitioning = false))`;
    yield await typedBatch(work, from, rows, fields, options);
  }
}
