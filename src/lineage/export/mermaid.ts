import type { LineageGraph } from '../graph';
import { columnId, distinctPairs, isIndirectRole } from '../lineage';

/** Anything but plain text becomes an entity, so that no name can end its label or add markup. */
const label = (name: string): string =>
  `["${name.replace(/[^\p{L}\p{N} ._-]/gu, (character) => `#${character.codePointAt(0)};`)}"]`;

/** A flowchart of columns inside their tables. An edge that only chooses or orders values is dotted. */
export function toMermaid(graph: LineageGraph): string {
  const ids = new Map<string, string>();
  const tables = graph.tables().flatMap(({ name: table, columns }, at) => {
    const nodes = columns.map((column) => {
      const id = `c${ids.size}`;
      ids.set(columnId({ table, column }), id);
      return `    ${id}${label(column)}`;
    });
    return [`  subgraph t${at}${label(table)}`, ...nodes, '  end'];
  });
  const edges = distinctPairs(graph.lineage.edges).map(({ source, target, role }) => {
    return `  ${ids.get(columnId(source))} ${isIndirectRole(role) ? '-.->' : '-->'} ${ids.get(columnId(target))}`;
  });
  return ['flowchart LR', ...tables, ...edges, ''].join('\n');
}

/** A flowchart of tables alone, for graphs that are too large to draw by column. */
export function toMermaidTables(graph: LineageGraph): string {
  const tables = graph.tables();
  const ids = new Map(tables.map(({ name }, at) => [name, `t${at}`]));
  const nodes = tables.map(({ name }) => `  ${ids.get(name)}${label(name)}`);
  const edges = tables.flatMap(({ name, upstream }) =>
    upstream.map((from) => `  ${ids.get(from)} --> ${ids.get(name)}`),
  );
  return ['flowchart LR', ...nodes, ...edges, ''].join('\n');
}
