import { type Expression, type Item, namesIn, type Pivot, type Unpivot } from '../../sql/parse/syntax';
import { resolveAll, resolveExpression } from './expression';
import { resolveColumn, type Scope } from './scope';
import { isField, MAX_COLUMNS, type Shape, unknownColumns, without } from './shape';
import { expandColumns, findColumnsCall } from './star';
import { merge, stamp, through } from './value';

/** `scope` holds the pivot's input. Columns that the pivot does not mention pass through it. */
export function resolvePivot(scope: Scope, { aggregates, keys, groupBy }: Pivot): Shape {
  const keyExpressions = keys.map(({ expression }) => expression);
  const key = through('conditional', resolveAll(scope, keyExpressions));
  const used = [...keyExpressions, ...aggregates.map(({ expression }) => expression)].flatMap(namesIn);
  const kept = groupBy?.map((name) => ({ name, value: resolveColumn(scope, [name]) })) ?? without(scope.shape, used);
  const measures = aggregates.map((item) => ({
    suffix: suffixOf(scope, item, aggregates.length),
    value: stamp(merge([resolveExpression(scope, item.expression), key]), item),
  }));
  // Without USING, DuckDB counts rows.
  if (measures.length === 0) measures.push({ suffix: undefined, value: key });
  const titles = titlesOf(keys);
  if (titles) {
    const columns = titles.flatMap((title) =>
      measures.map(({ suffix, value }) => ({ name: [title, suffix].filter(Boolean).join('_'), value })),
    );
    return [...kept, ...columns];
  }
  const findMeasure = (name: string) =>
    measures.find(({ suffix }) => suffix === undefined || name.endsWith(`_${suffix}`))?.value;
  return [...kept, { of: 'a PIVOT without an IN list', find: findMeasure }];
}

function suffixOf({ dialect }: Scope, { aliases: [alias], text }: Item, count: number): string | undefined {
  if (count > 1) return alias ?? text.toLowerCase();
  return dialect === 'duckdb' ? alias : undefined;
}

/** A title for each combination of the keys' values, or undefined when the data decides them. */
function titlesOf(keys: Pivot['keys']): string[] | undefined {
  let titles = [''];
  for (const [at, { values }] of keys.entries()) {
    if (!values || titles.length * values.length > MAX_COLUMNS) return undefined;
    titles = titles.flatMap((title) => values.map((value) => (at === 0 ? value : `${title}_${value}`)));
  }
  return titles;
}

/** The name column holds the names of other columns and none of their data, so it has no source. */
export function resolveUnpivot(scope: Scope, { groups, nameColumn, valueColumns }: Unpivot): Shape {
  const turned = groups.map((group) => group.map((expression) => columnsOf(scope, expression)));
  const values = valueColumns.map((name, at) => {
    const slots = turned.flatMap((group) => group[at] ?? []);
    const value = merge(slots.map((slot) => (isField(slot) ? slot.value : unknownColumns(slot.of))));
    return { name, value: through('transformation', value) };
  });
  const picked = turned.flat(2);
  const used = [...groups.flat().flatMap(namesIn), ...picked.filter(isField).flatMap(({ name }) => name ?? [])];
  const kept = without(scope.shape, used);
  return [...kept, { name: nameColumn, value: [] }, ...values];
}

function columnsOf(scope: Scope, expression: Expression): Shape {
  const columns = scope.dialect === 'duckdb' ? findColumnsCall(expression) : undefined;
  return columns ? expandColumns(scope, columns) : [{ name: undefined, value: resolveExpression(scope, expression) }];
}
