import { quoteName } from '../../duck/quote';
import type { Column } from '../../model/column';
import { didYouMean } from '../../model/nearest';
import { member } from './operators';
import { refuse } from './refusal';
import { duckType, fromDuckType, T } from './types';
import { typed, type Value } from './value';

/** A column of an input table. */
export interface Reference {
  table?: string;
  column: string;
}

/** A name that an expression can use, with the input columns that it comes from. */
export interface Binding extends Value {
  name: string;
  sources: readonly Reference[];
  /** The name of its table, in parts. Any ending of it qualifies the column. */
  qualifier?: readonly string[];
  /** Reached only with its qualifier, as are the two sides of a USING column. */
  hidden?: boolean;
}

/** A table whose columns are not known yet. It has any column that is asked for. */
export interface OpenTable {
  qualifier: readonly string[];
  table?: string;
}

export interface Scope {
  columns: readonly Binding[];
  open: readonly OpenTable[];
  /** Where names that are not found here are looked for. */
  outer?: Scope;
}

export const scopeOf = (columns: readonly Binding[], outer?: Scope): Scope => ({ columns, open: [], outer });
export const sameName = (a: string, b: string | undefined): boolean => a.toLowerCase() === b?.toLowerCase();

export function qualifies(path: readonly string[], qualifier: readonly string[] = []): boolean {
  return path.every((part, at) => sameName(part, qualifier[qualifier.length - path.length + at]));
}

/** An input table's columns. `alias` is its name in the DuckDB statement, if it has one. */
export function tableScope(columns: readonly Column[] | undefined, source: OpenTable, alias?: string): Scope {
  if (!columns) return { columns: [], open: [source] };
  const { table, qualifier } = source;
  return scopeOf(
    columns.map((column) => {
      const sql = `${alias === undefined ? '' : `${quoteName(alias)}.`}${quoteName(column.name)}`;
      const type = fromDuckType(column.type);
      const isSparkType = duckType(type).replaceAll('"', '') === column.type.replaceAll('"', '');
      const sources = [{ table, column: column.name }];
      return { ...(isSparkType ? { sql, type } : typed(sql, type)), name: column.name, qualifier, sources };
    }),
  );
}

/** Reads a dotted name as a qualifier, a column and its fields. The longest qualifier wins, and the innermost scope. */
export function lookUp(scope: Scope | undefined, path: readonly string[]): Binding | undefined {
  if (!scope) return undefined;
  for (let at = Math.min(path.length - 1, 3); at >= 0; at--) {
    const [name = '', ...fields] = path.slice(at);
    const column = findIn(scope, path.slice(0, at), name);
    if (column)
      return { name, ...fields.reduce<Value>(member, { sql: column.sql, type: column.type }), sources: column.sources };
  }
  return lookUp(scope.outer, path) ?? fromOpen(scope.open, path[0] ?? '', path.at(-1));
}

function findIn(scope: Scope, qualifier: readonly string[], name: string): Binding | undefined {
  const found = scope.columns.filter(
    (column) =>
      sameName(name, column.name) && (qualifier.length > 0 ? qualifies(qualifier, column.qualifier) : !column.hidden),
  );
  if (new Set(found.map((column) => column.sql)).size > 1) {
    refuse(`The column "${name}" is ambiguous. Put its table's name before it.`);
  }
  if (found[0] || qualifier.length === 0) return found[0];
  const tables = scope.open.filter((table) => qualifies(qualifier, table.qualifier));
  return fromOpen(tables, name);
}

function fromOpen(tables: readonly OpenTable[], column: string, name = column): Binding | undefined {
  if (tables.length === 0) return undefined;
  return { name, sql: quoteName(column), type: T.unknown, sources: tables.map(({ table }) => ({ table, column })) };
}

export function missingColumn(scope: Scope, path: readonly string[]): never {
  const known: string[] = [];
  for (let level: Scope | undefined = scope; level; level = level.outer) {
    for (const { name, qualifier = [] } of level.columns)
      known.push([...(path.length > 1 ? qualifier.slice(-1) : []), name].join('.'));
  }
  const name = path.join('.');
  return refuse(`There is no column "${name}".${didYouMean(name, known)}`, 'COLUMN_MISSING');
}

export function distinctSources(sources: readonly Reference[]): Reference[] {
  return [...new Map(sources.map((source) => [JSON.stringify([source.table, source.column]), source])).values()];
}
