import { cast } from '../cast';
import { arithmetic } from '../operators';
import { refuse } from '../refusal';
import { asDecimal, decimal, isFloating, isIntegral, T } from '../types';
import { fill, share, typed, type Value } from '../value';
import { custom, fn, type Library } from './define';

const ofDouble = (template: string) => fn('double', 'double', template);
const logarithm = (name: string) => ofDouble(`CASE WHEN $1 > 0 THEN ${name}($1) END`);
const binary = (operator: string) => custom('any, any', ([left, right]) => arithmetic(operator, left, right));

const shift = (template: string) =>
  custom('number, int', ([value, by]) => {
    const [type, mask] = value.type.kind === 'bigint' ? [T.bigint, 63] : [T.int, 31];
    return cast(typed(fill(template, cast(value, type).sql, `(${by.sql} & ${mask})`), decimal(38, 0)), type);
  });

const whole = (name: string) =>
  custom('number', ([{ sql, type }]) => {
    if (type.kind !== 'decimal') return cast({ sql: isIntegral(type) ? sql : `${name}(${sql})`, type }, T.bigint);
    return typed(`${name}(${sql})`, type.scale === 0 ? type : decimal(type.precision - type.scale + 1, 0));
  });

/** Spark rounds the decimal text of a double, so 1.005 rounds up although its binary value is a little less. */
function round({ sql, type }: Value, { literal = '' }: Value, halfEven: boolean): Value {
  const places = /^-?\d{1,2}$/.test(literal) ? Number(literal) : refuse('The number of places must be from -99 to 99.');
  const nearest = `round($1, ${places})`;
  const down = `trunc($1, ${places})`;
  const isTie = `abs($1 - ${down}) = abs(${nearest} - $1) AND trunc(${down} / 2, ${places}) * 2 = ${down}`;
  const exact = (value: string) =>
    fill(halfEven ? `CASE WHEN ${isTie} THEN ${down} ELSE ${nearest} END` : nearest, value);
  if (isFloating(type)) {
    const viaDecimal = (value: string) =>
      `CAST(${exact(`TRY_CAST(CAST(${value} AS VARCHAR) AS DECIMAL(38,20))`)} AS VARCHAR)`;
    const slow = (value: string) => `coalesce(CAST(${viaDecimal(value)} AS DOUBLE), ${value})`;
    if (type.kind === 'float' || places < 0 || places > 15) return typed(share([sql], slow), type);
    // Only a value that lies close to a tie needs its text, which is slow to make.
    const isClear = (scaled: string) => `${scaled} < 1e12 AND abs(${scaled} - floor(${scaled}) - 0.5) > 1e-3`;
    const either = (value: string) =>
      `CASE WHEN ${isClear(`abs(${value} * 1e${places})`)} THEN round(${value}, ${places}) + 0 ELSE ${slow(value)} END`;
    return typed(share([sql], either), type);
  }
  const { precision, scale } = asDecimal(type);
  const rounded = exact(`CAST(${sql} AS DECIMAL(38,${scale}))`);
  if (isIntegral(type)) return typed(rounded, type);
  const kept = Math.max(0, Math.min(scale, places));
  return typed(rounded, decimal(Math.max(precision - scale + 1, 1 - places) + kept, kept));
}

export const numberFunctions: Library = {
  abs: fn('number', 'first', 'abs($1)'),
  negative: fn('number', 'first', '- $1'),
  'sign signum': ofDouble('sign($1)'),
  'ceil ceiling': whole('ceil'),
  floor: whole('floor'),
  round: custom('number, int!=0', ([value, places]) => round(value, places, false)),
  bround: custom('number, int!=0', ([value, places]) => round(value, places, true)),
  format_number: custom('number, int!', ([value, places]) => {
    const digits = Number(places.literal);
    if (!(digits >= 0 && digits <= 18)) refuse('format_number needs a number of places from 0 to 18.');
    if (isFloating(value.type)) return typed(`format('{:,.${digits}f}', ${value.sql})`, T.string);
    const fraction = digits > 0 ? ` || right(CAST($1 AS VARCHAR), ${digits + 1})` : '';
    const template = `if($1 < 0, '-', '') || format('{:,}', CAST(trunc(abs($1)) AS BIGINT))${fraction}`;
    return typed(fill(template, cast(round(value, places, true), decimal(38, digits)).sql), T.string);
  }),
  mod: binary('%'),
  try_divide: binary('/'),
  pmod: custom('number, number', ([left, right]) => {
    const rest = arithmetic('%', left, right);
    return typed(fill('CASE WHEN $1 < 0 THEN ($1 + $2) % $2 ELSE $1 END', rest.sql, right.sql), rest.type);
  }),
  'pow power': fn('double, double', 'double', 'pow($1, $2)'),
  sqrt: ofDouble("CASE WHEN $1 < 0 THEN CAST('NaN' AS DOUBLE) ELSE sqrt($1) END"),
  cbrt: ofDouble('cbrt($1)'),
  exp: ofDouble('exp($1)'),
  ln: logarithm('ln'),
  log10: logarithm('log10'),
  log2: logarithm('log2'),
  log: custom('double, double?', ([first, second], given) => {
    const template =
      given.length === 1 ? 'CASE WHEN $1 > 0 THEN ln($1) END' : 'CASE WHEN $1 > 0 AND $2 > 0 THEN ln($2) / ln($1) END';
    return typed(fill(template, first.sql, second.sql), T.double);
  }),
  ...Object.fromEntries(
    ['sin', 'cos', 'tan', 'atan', 'degrees', 'radians'].map((name) => [name, ofDouble(`${name}($1)`)]),
  ),
  ...Object.fromEntries(
    ['asin', 'acos'].map((name) => [
      name,
      ofDouble(`CASE WHEN abs($1) > 1 THEN CAST('NaN' AS DOUBLE) ELSE ${name}($1) END`),
    ]),
  ),
  atan2: fn('double, double', 'double', 'atan2($1, $2)'),
  shiftleft: shift('$1 * (CAST(1 AS HUGEINT) << $2)'),
  shiftright: shift('$1 >> $2'),
  pi: fn('', 'double', 'pi()'),
  'rand random': fn('', 'double', 'random()'),
  isnan: fn('double', 'boolean', 'coalesce(isnan($1), false)'),
  nanvl: fn('double, double', 'double', 'CASE WHEN isnan($1) THEN $2 ELSE $1 END'),
};
