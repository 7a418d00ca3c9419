/** A table as an object names it. A `source` or an output's `sink` fits as it is. */
export interface TablePlace {
  connection: string;
  schema?: string;
  table?: string;
  path?: string;
  topic?: string;
  /** A source's query. Lineage follows its columns to the tables that it reads. */
  query?: string;
}

export interface ColumnPlace {
  place: TablePlace;
  column: string;
}

/** A load fills the target column from the source column. Lineage names both tables when it joins them to the graph. */
export interface LoadEdge {
  source: ColumnPlace;
  target: ColumnPlace;
  /** How the value is computed, when it is not simply copied. */
  expression?: string;
}

export const DIALECTS = ['tsql', 'spark', 'duckdb'] as const;
export type Dialect = (typeof DIALECTS)[number];
