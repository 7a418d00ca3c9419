import type { Direction } from '../model/lineage-words';
import { type ColumnNode, farEnd, type Hop, LineageGraph } from './graph';
import { columnId, distinctBy } from './lineage';

export interface Trace {
  column: ColumnNode;
  upstream: Hop[];
  downstream: Hop[];
  /** Every other column that the edges reach. */
  columns: ColumnNode[];
}

/** What a column is made from and what is made from it, or with `direction` only one of the two. */
export function traceColumn(
  graph: LineageGraph,
  text: string,
  { direction, depth }: { direction?: Direction; depth?: number } = {},
): Trace {
  const column = graph.column(text);
  const follow = (way: Direction) => ((direction ?? way) === way ? graph.trace(column, way, depth) : []);
  const [upstream, downstream] = [follow('upstream'), follow('downstream')];
  const reached = [
    ...upstream.map((hop) => farEnd(hop, 'upstream')),
    ...downstream.map((hop) => farEnd(hop, 'downstream')),
  ];
  const others = distinctBy(reached, columnId).filter((name) => columnId(name) !== column.id);
  return { column, upstream, downstream, columns: others.map((name) => graph.nodeOf(name)) };
}

/** The part of a graph that one column's trace covers. */
export function graphAround(graph: LineageGraph, text: string): LineageGraph {
  const { upstream, downstream } = traceColumn(graph, text);
  const traced = new LineageGraph({ edges: [...upstream, ...downstream], tables: [], problems: [] });
  const used = new Map(traced.tables().map(({ name, columns }) => [name, columns]));
  const tables = graph.lineage.tables.flatMap((table) => {
    const columns = used.get(table.name);
    return columns ? { ...table, columns } : [];
  });
  return new LineageGraph({ ...traced.lineage, tables });
}
