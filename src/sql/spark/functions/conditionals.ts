import { cast } from '../cast';
import { comparable, unify } from '../coerce';
import { decimal, type SimpleKind, T } from '../types';
import { NULL, share, sqlList, type Value } from '../value';
import { custom, fn, type Library } from './define';

const ofCommonType = (parameters: string, name: string) =>
  custom(parameters, (_args, given) => {
    const { values, type } = unify(given);
    return { sql: `${name}(${sqlList(values)})`, type };
  });

function choose(test: string, ...branches: Value[]): Value {
  const {
    values: [then = NULL, otherwise = NULL],
    type,
  } = unify(branches);
  return { sql: `CASE WHEN ${test} THEN ${then.sql} ELSE ${otherwise.sql} END`, type };
}

const CASTS: SimpleKind[] = [
  'string',
  'boolean',
  'tinyint',
  'smallint',
  'int',
  'bigint',
  'float',
  'double',
  'date',
  'timestamp',
  'binary',
];

export const conditionalFunctions: Library = {
  coalesce: ofCommonType('any...', 'coalesce'),
  'nvl ifnull': ofCommonType('any, any', 'coalesce'),
  greatest: ofCommonType('any, any...', 'greatest'),
  least: ofCommonType('any, any...', 'least'),
  if: custom('boolean, any, any', ([test, then, otherwise]) => choose(test.sql, then, otherwise)),
  nvl2: custom('any, any, any', ([test, then, otherwise]) => choose(`${test.sql} IS NOT NULL`, then, otherwise)),
  nullif: custom('any, any', ([{ sql, type }, other]) => {
    const body = (a: string, b: string) =>
      `CASE WHEN ${comparable({ sql: a, type }, { sql: b, type: other.type }).join(' = ')} THEN NULL ELSE ${a} END`;
    return { sql: share([sql, other.sql], body), type };
  }),
  isnull: fn('any', 'boolean', '$1 IS NULL'),
  isnotnull: fn('any', 'boolean', '$1 IS NOT NULL'),
  ...Object.fromEntries(CASTS.map((kind) => [kind, custom('any', ([value]) => cast(value, T[kind]))])),
  decimal: custom('any', ([value]) => cast(value, decimal(10, 0))),
};
