import type { Dialect } from '../../model/lineage-words';
import { type Call, textOf } from '../../sql/parse/syntax';
import { resolveAll, resolveReceiver } from './expression';
import type { Scope } from './scope';
import { type Shape, tableRest, unknownColumns } from './shape';
import { fieldsOf, withFields } from './struct';
import { merge, origin, through, type Value } from './value';

/** The columns of built-in table functions when no alias names them. A `?` marks one that only some calls have. */
const COLUMNS: Record<Dialect, ReadonlyMap<string, string>> = {
  tsql: new Map(
    Object.entries({ string_split: 'value ordinal?', openjson: 'key value type', generate_series: 'value' }),
  ),
  spark: new Map(
    Object.entries({
      explode: 'col key? value?',
      posexplode: 'pos col key? value?',
      variant_explode: 'pos key value',
      range: 'id',
    }),
  ),
  duckdb: new Map(
    Object.entries({
      unnest: 'unnest ordinality?',
      range: 'range ordinality?',
      generate_series: 'generate_series ordinality?',
      json_each: 'key value type atom id parent fullkey path',
      json_tree: 'key value type atom id parent fullkey path',
    }),
  ),
};
const SPARK_GENERATOR = /^(?:(?:explode|posexplode|inline)(?:_outer)?|stack|json_tuple)$/;
const GIVES_ELEMENTS = /^(?:(?:pos)?explode(?:_outer)?|unnest)$/;
const GIVES_FIELDS = /^inline(?:_outer)?$/;
const FILE_READER = /^(?:read_\w+|\w+_scan|cloud_files)$/;

/** The columns of one of Spark's generators in a select list. Undefined for any other call. */
export function resolveGenerator(scope: Scope, call: Call, names: readonly string[]): Shape | undefined {
  const isGenerator = scope.dialect === 'spark' && SPARK_GENERATOR.test(call.name);
  return isGenerator ? resolveTableFunction(scope, call, names) : undefined;
}

/** The columns of a function in FROM, under `names` if they are given. */
export function resolveTableFunction(scope: Scope, call: Call, names: readonly string[]): Shape {
  if (call.name === 'stack' && scope.dialect === 'spark') return resolveStack(scope, call, names);
  const inputs = resolveAll(scope, call.args);
  const whole = through('transformation', merge([resolveReceiver(scope, call, inputs), inputs]));
  const value = GIVES_ELEMENTS.test(call.name) ? withFields(whole, fieldsOf(inputs)) : whole;
  if (names.length > 0) return names.map((name) => ({ name, value }));
  const known = GIVES_FIELDS.test(call.name) ? fieldsOf(inputs) : builtInColumns(scope.dialect, call);
  return known?.map((name) => fieldOf(name, value)) ?? [{ of: `${call.name}()`, find: () => value }];
}

function builtInColumns(dialect: Dialect, { name, qualifier, args }: Call): string[] | undefined {
  if (qualifier.length > 0) return undefined;
  if (name === 'json_tuple') return args.slice(1).map((_path, at) => `c${at}`);
  return COLUMNS[dialect].get(name.replace(/_outer$/, ''))?.split(' ');
}

const fieldOf = (name: string, value: Value) => ({ name: name.replace('?', ''), value, isHidden: name.endsWith('?') });

/** `stack(n, ...)` deals its values out in rows, so each column takes one from each row. */
function resolveStack(scope: Scope, { args: [count, ...values] }: Call, names: readonly string[]): Shape {
  const rows = count?.kind === 'constant' ? Number(count.value) : NaN;
  const width = rows >= 1 ? Math.ceil(values.length / rows) : names.length;
  if (width === 0) return [{ of: 'stack()', find: () => unknownColumns('stack()') }];
  return Array.from({ length: width }, (_unused, column) => {
    const own = values.filter((_value, at) => at % width === column);
    return { name: names[column] ?? `col${column}`, value: through('transformation', resolveAll(scope, own)) };
  });
}

/** A function that reads files or stored rows is a table, named by its file or by itself. Undefined for any other. */
export function resolveStoredRows(scope: Scope, call: Call): Shape | undefined {
  const path = [...call.qualifier, call.name];
  if (scope.tables.isDefined(path)) return scope.tables.shapeOf(path);
  if (call.qualifier.length === 0 && FILE_READER.test(call.name)) return filesOf(call);
  const isBuiltIn = builtInColumns(scope.dialect, call) !== undefined || SPARK_GENERATOR.test(path.join('.'));
  const isMethod = call.name === 'nodes';
  return isBuiltIn || isMethod || resolveAll(scope, call.args).length > 0 ? undefined : [tableRest(path.join('.'))];
}

function filesOf({ name, args: [first] }: Call): Shape {
  const files = (first?.kind === 'tuple' ? first.parts : [first]).map((file) => textOf(file)?.toLowerCase());
  if (files.length === 0 || !files.every((file) => file !== undefined)) {
    return [{ of: `${name}()`, find: () => unknownColumns(`${name}()`) }];
  }
  return [{ of: files.join(', '), find: (column) => merge(files.map((file) => origin(file, column))) }];
}
