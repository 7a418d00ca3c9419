// Apart from the schemas, so that the command line can list them without loading those.

export const DIALECTS = ['tsql', 'spark', 'duckdb'] as const;
export type Dialect = (typeof DIALECTS)[number];

/** How a source bears on its target. The last two choose or order values, and do not supply them. */
export const ROLES = ['identity', 'transformation', 'aggregation', 'window', 'conditional'] as const;
export type Role = (typeof ROLES)[number];

export const DIRECTIONS = ['upstream', 'downstream'] as const;
export type Direction = (typeof DIRECTIONS)[number];

export const EXPORT_FORMATS = ['cypher', 'openlineage', 'mermaid', 'mermaid-tables', 'markdown'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
