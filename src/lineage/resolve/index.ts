import type { Dialect } from '../../model/lineage';
import { parseScript } from '../../sql/parse/script';
import { distinctBy, type Lineage, type LineageProblem, pairKey, type Table } from '../lineage';
import { Catalog, type Entry } from './catalog';
import { type Resolved, resolveStatement } from './statement';

/** A piece of SQL, and where it starts. A file's blocks are listed together, in order. */
export interface SqlBlock {
  sql: string;
  dialect: Dialect;
  file: string;
  line: number;
}

/** The columns of tables that no statement defines, by table name, all in lower case. */
export type KnownTables = ReadonlyMap<string, readonly string[]>;

/** The lineage of all the blocks together. It does not depend on the order of the files. */
export function resolveBlocks(blocks: readonly SqlBlock[], known: KnownTables = new Map()): Lineage {
  const entries: Entry[] = [];
  const unparsed: LineageProblem[] = [];
  for (const { sql, dialect, file, line } of blocks) {
    const script = parseScript(sql, dialect, line);
    for (const statement of script.statements) entries.push({ ...statement, dialect, file, order: entries.length });
    for (const problem of script.problems) unparsed.push({ ...problem, file });
  }
  const catalog = new Catalog(entries, known);
  const results = new Map<Entry, Resolved>();
  for (const entry of definitionsFirst(entries, catalog)) {
    const resolved = resolveStatement(catalog, entry);
    entry.schema = resolved.schema;
    results.set(entry, resolved);
  }
  const inOrder = entries.flatMap((entry) => results.get(entry) ?? []);
  const edges = inOrder.flatMap((resolved) => resolved.edges);
  const problems = [...unparsed, ...inOrder.flatMap((resolved) => resolved.problems)];
  return {
    edges: distinctBy(edges, (edge) => `${pairKey(edge)}\0${edge.file}\0${edge.line}`),
    problems: distinctBy(problems, (problem) => JSON.stringify(problem)),
    tables: tablesOf(entries, catalog),
  };
}

/** Each statement after the definitions that it reads. A cycle is cut where it closes. Chains may be of any length. */
function definitionsFirst(entries: readonly Entry[], catalog: Catalog): Entry[] {
  const sorted: Entry[] = [];
  const seen = new Set<Entry>();
  const path: { entry: Entry; needs: Entry[] }[] = [];
  const enter = (entry: Entry) => {
    if (seen.has(entry)) return;
    seen.add(entry);
    const isDefinition = entry.statement.kind !== 'write';
    const tables = entry.tables.filter((table) => !isDefinition || table !== entry.statement.table);
    path.push({ entry, needs: tables.flatMap((table) => catalog.definitionsOf(table.join('.'), entry)) });
  };
  for (const entry of entries) {
    enter(entry);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.needs.pop();
      if (next) enter(next);
      else sorted.push(path.pop()?.entry ?? top.entry);
    }
  }
  return sorted;
}

function tablesOf(entries: readonly Entry[], catalog: Catalog): Table[] {
  const definitions = entries.filter(({ schema }) => schema !== undefined);
  return distinctBy(definitions, ({ statement }) => statement.table.join('.')).map(({ statement, file }) => {
    const name = statement.table.join('.');
    const { columns, isOpen } = catalog.schemaOf(name, undefined);
    const isView = statement.kind === 'create' && statement.isView;
    return { name, isView, isOpen, columns: columns.map((column) => column.name), file, line: statement.line };
  });
}
