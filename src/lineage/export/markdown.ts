import type { Direction } from '../../model/lineage-words';
import { farEnd, type LineageGraph, type TableNode } from '../graph';
import { type ColumnName, columnId, describeLocation, type LineageProblem } from '../lineage';

/** Text on one line, with nothing that Markdown or HTML would act on. An underscore inside a word is safe. */
const plain = (text: string): string =>
  text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>|&~#$]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');

const cellOf = (texts: string[]): string => [...new Set(texts)].map(plain).join('<br>');
const rowOf = (cells: string[]): string => `| ${cells.join(' | ')} |`;
const tableOf = (titles: string[], rows: string[][]): string =>
  [titles, titles.map(() => '---'), ...rows].map(rowOf).join('\n');

/** A data dictionary: every table, where each of its columns comes from, and what reads it. */
export function toMarkdown(graph: LineageGraph): string {
  const databases = graph
    .databases()
    .flatMap(({ name, tables }) => [
      `## ${plain(name)}`,
      ...tables.flatMap((one) => describeTable(graph, graph.table(one))),
    ]);
  return `${['# Data dictionary', ...databases, ...describeProblems(graph.lineage.problems)].join('\n\n')}\n`;
}

function describeTable(graph: LineageGraph, { name, kind, definedAt, columns }: TableNode): string[] {
  const summary = definedAt
    ? `A ${kind}, defined in ${plain(describeLocation(definedAt))}.`
    : 'Defined outside the scan. Only the columns that are used are listed.';
  const rows = columns.map((column) => describeColumn(graph, { table: name, column }));
  return [`### ${plain(name)}`, summary, tableOf(['Column', 'Comes from', 'Expression', 'Where', 'Feeds'], rows)];
}

function describeColumn(graph: LineageGraph, name: ColumnName): string[] {
  const neighbours = (direction: Direction) =>
    cellOf(graph.edgesOf(name, direction).map((edge) => columnId(farEnd(edge, direction))));
  const edges = graph.edgesOf(name, 'upstream');
  const expressions = edges.filter(({ role }) => role !== 'identity').map(({ expression }) => expression);
  const places = cellOf(edges.map(describeLocation));
  return [plain(name.column), neighbours('upstream'), cellOf(expressions), places, neighbours('downstream')];
}

function describeProblems(problems: readonly LineageProblem[]): string[] {
  if (problems.length === 0) return [];
  const rows = problems.map((problem) => [describeLocation(problem), problem.table ?? '', problem.message].map(plain));
  return ['## What could not be traced', tableOf(['Where', 'Table', 'Problem'], rows)];
}
