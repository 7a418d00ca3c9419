import { append, type Edge, type LineageProblem } from '../../lineage/lineage';
import { resolveBlocks } from '../../lineage/resolve';
import type { ConnectionType } from '../../model/connection';
import type { Dialect } from '../../model/lineage';

/** For each kind of database, the dialect that quotes names as it does. PostgreSQL and SQLite read as DuckDB. */
const DIALECTS: Partial<Record<ConnectionType, Dialect>> = { sqlserver: 'tsql', mysql: 'spark' };

export interface TracedQuery {
  /** By the query's column, in lower case. */
  edges: Map<string, Edge[]>;
  problems: Pick<LineageProblem, 'code' | 'message'>[];
}

/** Follows the columns of a source's query to the tables that it reads. */
export function traceQuery(query: string, columns: readonly string[], type: ConnectionType): TracedQuery {
  const dialect = DIALECTS[type] ?? 'duckdb';
  const quote = dialect === 'spark' ? '`' : '"';
  const list = columns.map((name) => quote + name.replaceAll(quote, quote + quote) + quote).join(', ');
  const body = query.replace(/;\s*$/, '').replace(/(?<![\w@])@\w+/g, '?');
  // Asking for each column by name reaches through a star, whose table is not known here.
  const sql = `CREATE VIEW _source_query AS SELECT ${list} FROM (${body}\n) AS q`;
  const lineage = resolveBlocks([{ sql, dialect, file: '', line: 1 }]);
  const edges = new Map<string, Edge[]>();
  for (const edge of lineage.edges) append(edges, edge.target.column, edge);
  return {
    edges,
    problems: lineage.problems.map(({ code, message }) => ({ code, message: `source.query: ${message}` })),
  };
}
