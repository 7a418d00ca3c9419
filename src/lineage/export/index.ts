import type { ExportFormat } from '../../model/lineage-words';
import type { LineageGraph } from '../graph';
import { toCypher } from './cypher';
import { toMarkdown } from './markdown';
import { toMermaid, toMermaidTables } from './mermaid';
import { toOpenLineage } from './openlineage';

/** `name` is the graph's name in Neo4j, and the namespace in OpenLineage. */
export function exportGraph(graph: LineageGraph, format: ExportFormat, name?: string): string {
  switch (format) {
    case 'cypher':
      return toCypher(graph, name);
    case 'openlineage':
      return `${JSON.stringify(toOpenLineage(graph, new Date().toISOString(), name), null, 2)}\n`;
    case 'mermaid':
      return toMermaid(graph);
    case 'mermaid-tables':
      return toMermaidTables(graph);
    case 'markdown':
      return toMarkdown(graph);
  }
}
