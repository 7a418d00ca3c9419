import { cast } from '../cast';
import { condition } from '../coerce';
import { arrayOf, elementOf, mapOf, T } from '../types';
import { allPresent, fieldOf, fill, typed, type Value } from '../value';
import { custom, type Lambda, type Library } from './define';
import { entryOf } from './maps';

export interface Lambdas {
  lambda: Lambda;
  finish?: Lambda;
}

/** A DuckDB list function over the user's lambda, which takes an element and perhaps its index from 0. */
function overElements(name: string, array: Value, lambda: Lambda, check = (body: Value) => body): Value {
  const { variable } = lambda;
  const body = check(lambda.apply({ sql: variable, type: elementOf(array.type) }, typed(`${variable}_i - 1`, T.int)));
  return { sql: `${name}(${array.sql}, lambda ${variable}, ${variable}_i: ${body.sql})`, type: arrayOf(body.type) };
}

/** `decisive` ends the search. Otherwise a NULL among the answers makes the result NULL. */
const quantifier = (decisive: boolean) =>
  custom<Lambdas>('array', ([array], _given, { lambda }) => {
    const template = `CASE WHEN list_contains($1, ${decisive}) THEN ${decisive} WHEN list_count($1) = len($1) THEN ${!decisive} END`;
    return typed(fill(template, overElements('list_transform', array, lambda, condition).sql), T.boolean);
  });

function overEntries(
  map: Value,
  lambda: Lambda,
): { key: Value; value: Value; body: Value; each: (name: string, sql: string) => string } {
  const part = (name: 'key' | 'value') => fieldOf(lambda.variable, { name, type: entryOf(map.type)[name] });
  const [key, value] = [part('key'), part('value')];
  const each = (name: string, sql: string) =>
    `map_from_entries(${name}(map_entries(${map.sql}), lambda ${lambda.variable}: ${sql}))`;
  return { key, value, body: lambda.apply(key, value), each };
}

export const higherOrderFunctions: Library<Lambdas> = {
  transform: custom('array', ([array], _given, { lambda }) => overElements('list_transform', array, lambda)),
  filter: custom('array', ([array], _given, { lambda }) => ({
    ...overElements('list_filter', array, lambda, condition),
    type: array.type,
  })),
  zip_with: custom('array, array', ([left, right], _given, { lambda }) => {
    const item = (array: Value, at: number) => ({ sql: `${lambda.variable}[${at}]`, type: elementOf(array.type) });
    const body = lambda.apply(item(left, 1), item(right, 2));
    const pairs = fill(`CASE WHEN ${allPresent(['$1', '$2'])} THEN list_zip($1, $2) END`, left.sql, right.sql);
    return typed(`list_transform(${pairs}, lambda ${lambda.variable}: ${body.sql})`, arrayOf(body.type));
  }),
  exists: quantifier(true),
  forall: quantifier(false),
  'aggregate reduce': custom('array, any', ([array, start], _given, { lambda, finish }) => {
    // DuckDB's running value has the elements' type, so both travel in one struct.
    const [sum, item] = [`${lambda.variable}_sum`, lambda.variable];
    const element = elementOf(array.type);
    const next = lambda.apply(
      fieldOf(sum, { name: 'a', type: start.type }),
      fieldOf(item, { name: 'e', type: element }),
    );
    const pair = (a: string, e: string) => `{a: ${typed(a, start.type).sql}, e: ${typed(e, element).sql}}`;
    const pairs = `list_transform(${array.sql}, lambda ${item}: ${pair('NULL', item)})`;
    const reduced = `list_reduce(${pairs}, lambda ${sum}, ${item}: ${pair(cast(next, start.type).sql, 'NULL')}, ${pair(start.sql, 'NULL')})`;
    const result = fieldOf(reduced, { name: 'a', type: start.type });
    return finish ? finish.apply(result) : result;
  }),
  map_filter: custom('map', ([map], _given, { lambda }) => {
    const { body, each } = overEntries(map, lambda);
    return typed(each('list_filter', condition(body).sql), map.type);
  }),
  transform_keys: custom('map', ([map], _given, { lambda }) => {
    const { value, body, each } = overEntries(map, lambda);
    return typed(each('list_transform', `{key: ${body.sql}, value: ${value.sql}}`), mapOf(body.type, value.type));
  }),
  transform_values: custom('map', ([map], _given, { lambda }) => {
    const { key, body, each } = overEntries(map, lambda);
    return typed(each('list_transform', `{key: ${key.sql}, value: ${body.sql}}`), mapOf(key.type, body.type));
  }),
};
