import { cast } from '../cast';
import { T, type Type } from '../types';
import { sqlList, typed } from '../value';
import { type Clauses, custom, type Library } from './define';

const ranking = (name: string, type: Type, parameters = '') =>
  custom<Clauses>(parameters, (_args, given, clauses) => typed(clauses.call(name, sqlList(given)), type));

const nulls = (clauses: Clauses) => (clauses.ignoreNulls ? ' IGNORE NULLS' : '');

const neighbour = (name: string) =>
  custom<Clauses>('any, int=1, any?', ([value, offset, otherwise], _given, clauses) =>
    typed(clauses.call(name, sqlList([value, offset, cast(otherwise, value.type)]) + nulls(clauses)), value.type),
  );

export const windowFunctions: Library<Clauses> = {
  row_number: ranking('row_number', T.int),
  rank: ranking('rank', T.int),
  dense_rank: ranking('dense_rank', T.int),
  percent_rank: ranking('percent_rank', T.double),
  cume_dist: ranking('cume_dist', T.double),
  ntile: ranking('ntile', T.int, 'int'),
  lag: neighbour('lag'),
  lead: neighbour('lead'),
  nth_value: custom('any, int', ([value], given, clauses) =>
    typed(clauses.call('nth_value', sqlList(given) + nulls(clauses)), value.type),
  ),
};
