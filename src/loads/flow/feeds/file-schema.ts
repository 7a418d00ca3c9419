import { mergeColumns } from '../../../connectors/files/columns';
import type { FileReader } from '../../../connectors/files/open-file';
import { quoteName } from '../../../duck/quote';
import type { Workspace } from '../../../duck/workspace';
import { type Column, decimalOf, findColumn, TIMESTAMPTZ } from '../../../model/column';
import { permanentError } from '../../../model/failure';
import type { FilesSource } from '../../../model/flow-spec';
import type { StoredFile } from '../../../storage/store';
import { column, columnsBesides, namesOf } from '../relation';

/** A new column takes its type from this many of the first files that give it a value. */
const SAMPLE_FILES = 20;
/** A double holds any decimal number of this many digits so that it prints the same. */
const DOUBLE_DIGITS = 15;

/** Opens a file with the types that its values show. */
type OpenTyped = (file: StoredFile) => Promise<FileReader>;

/** The columns that a landing folder's files are read as: those declared, and those found so far. */
export class FileSchema {
  readonly rescuedColumn: string;
  readonly mode: NonNullable<FilesSource['options']['cloudFiles.schemaEvolutionMode']>;

  constructor(
    private readonly source: FilesSource,
    public found: Column[],
    /** Types for new columns that these name, from the flow's other inputs. */
    private readonly known: readonly Column[],
  ) {
    const { options, schema } = source;
    this.rescuedColumn = options['cloudFiles.rescuedDataColumn'] ?? options.rescuedDataColumn ?? '_rescued_data';
    this.mode = options['cloudFiles.schemaEvolutionMode'] ?? (schema ? 'rescue' : 'addNewColumns');
  }

  get isKnown(): boolean {
    return this.source.schema !== undefined || this.found.length > 0;
  }

  get columns(): Column[] {
    const { schema = [], hints, metadata } = this.source;
    const listed = [...schema, ...columnsBesides(this.found, schema)];
    const all = [
      ...listed.map((own) => ({ ...own, type: (findColumn(hints, own.name) ?? own).type })),
      ...columnsBesides(hints, listed),
    ];
    return columnsBesides(all, [...metadata, { name: this.rescuedColumn }]);
  }

  /** Takes in the columns of new files, as the evolution mode says. The first files always give the schema. */
  async evolve(readers: readonly FileReader[], openTyped: OpenTyped, work: Workspace): Promise<void> {
    for (const reader of readers) this.refuseMissingHeader(reader);
    const taken = [...(this.isKnown ? this.columns : []), ...this.source.metadata, { name: this.rescuedColumn }];
    const fresh = columnsBesides(mergeColumns(readers.map(({ columns }) => columns)), taken);
    if (fresh.length === 0) return;
    if (this.isKnown && this.mode === 'failOnNewColumns') throw newColumnsError(readers, fresh);
    if (this.isKnown && this.mode !== 'addNewColumns') return;
    const given = [...this.source.hints, ...this.known];
    const { options } = this.source;
    const infers = options['cloudFiles.inferColumnTypes'] ?? options.inferSchema;
    const inferred = infers ? await inferColumns(readers, columnsBesides(fresh, given), openTyped, work) : [];
    const typed = fresh.map(({ name, type }) => column(name, findColumn([...given, ...inferred], name)?.type ?? type));
    this.found = [...this.found, ...typed];
  }

  /** Without this, a file that has no header would lose its first row, and have every value rescued. */
  private refuseMissingHeader({ file, format, columns }: FileReader): void {
    const { schema, options } = this.source;
    if (!schema || format !== 'csv' || options.header !== undefined || columns.length === 0) return;
    if (columns.some(({ name }) => findColumn(schema, name))) return;
    throw permanentError(
      'BAD_FILE',
      `${file.path}: its first row names no column of the schema. If the files have no header, set header to false.`,
    );
  }
}

function newColumnsError(readers: readonly FileReader[], fresh: readonly Column[]): Error {
  const first = readers.find(({ columns }) => fresh.some(({ name }) => findColumn(columns, name)));
  return permanentError(
    'NEW_COLUMNS',
    `${first?.file.path} has new columns: ${namesOf(fresh).join(', ')}. The evolution mode is failOnNewColumns, so add ` +
      'them to the schema or to cloudFiles.schemaHints and onboard again, or remove the file.',
  );
}

async function inferColumns(
  readers: readonly FileReader[],
  wanted: readonly Column[],
  openTyped: OpenTyped,
  work: Workspace,
): Promise<Column[]> {
  const samples = new Map(wanted.map(({ name }) => [name.toLowerCase(), [] as Column[]]));
  const openSample = ({ name }: Column) =>
    [samples.get(name.toLowerCase()) ?? []].find((sample) => sample.length < SAMPLE_FILES);
  const isWanted = (own: Column) => samples.has(own.name.toLowerCase()) && openSample(own) !== undefined;
  const needExactness: Column[] = [];
  for (const reader of readers) {
    if (!reader.columns.some(isWanted)) continue;
    const typed = await openTyped(reader.file);
    const shown = typed.columns.filter((own) => isWanted(own) && !typed.untyped.has(own.name));
    for (const own of shown) openSample(own)?.push(own);
    const decimals = shown.filter(({ type }) => decimalOf(type));
    needExactness.push(...(reader.format === 'parquet' ? decimals : await withLongNumbers(reader, decimals, work)));
  }
  return mergeColumns([...samples.values()]).map(({ name, type }) =>
    column(name, sparkType(type, !!findColumn(needExactness, name))),
  );
}

/** A fraction is a double, as in Spark, so that later files may have more decimals; unless that would lose digits. */
function sparkType(type: string, needsExactness: boolean): string {
  if (type === 'TIMESTAMP') return TIMESTAMPTZ;
  return decimalOf(type)?.scale && !needsExactness ? 'DOUBLE' : type;
}

async function withLongNumbers(reader: FileReader, columns: Column[], work: Workspace): Promise<Column[]> {
  if (columns.length === 0) return [];
  const tests = columns.map(
    ({ name }) => `bool_or(regexp_matches(${quoteName(name)}, '(\\d\\D*){${DOUBLE_DIGITS + 1}}'))`,
  );
  const long = new Set<Column>();
  for await (const { sql } of reader.batches({ setAside: true })) {
    const [row] = await work.rows<{ long: (boolean | null)[] }>(`SELECT [${tests.join(', ')}] AS long FROM (${sql})`);
    for (const found of columns.filter((_, at) => row?.long[at])) long.add(found);
  }
  return [...long];
}
