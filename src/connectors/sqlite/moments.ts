// SQLite has no date type. A date is ISO-like text in one of several spellings, a Julian day or Unix time.

const DIGITS = "'0123456789'";
const DATE_START = "'[0-9][0-9][0-9][0-9][-/][0-9][0-9][-/][0-9][0-9]*'";

/** A number as a time, or NULL. One like 20240301 could mean a date or a day in 1970, so it is not guessed at. */
export function numberAsMoment(value: string): string {
  const spelt = (...time: string[]) => `rtrim(rtrim(strftime('%Y-%m-%d %H:%M:%f', ${time.join(', ')}), '0'), '.')`;
  return `CASE WHEN ${value} BETWEEN 1721060 AND 5373484 THEN ${spelt(value)}
    WHEN ${value} BETWEEN 10000101 AND 99991231 THEN NULL
    WHEN abs(${value} * 1.0) >= 1e11 THEN ${spelt(`${value} / 1000.0`, "'unixepoch'")}
    ELSE ${spelt(value, "'unixepoch'")} END`;
}

/**
 * Date text in UTC, spelt as `momentText` spells it so that text order is time order; NULL for other text.
 * SQLite's functions keep only milliseconds, so the fraction's digits go around them.
 */
export function textAsMoment(text: string): string {
  const rest = `substr(${text}, 21)`;
  const hasFraction = `substr(${text}, 20, 1) = '.'`;
  const zone = `trim(CASE WHEN ${hasFraction} THEN ltrim(${rest}, ${DIGITS}) ELSE substr(${text}, 20) END)`;
  const fullZone = `CASE WHEN ${zone} GLOB '[+-]??' THEN ${zone} || ':00'
    WHEN ${zone} GLOB '[+-]????' THEN substr(${zone}, 1, 3) || ':' || substr(${zone}, 4)
    ELSE replace(${zone}, 'UTC', '') END`;
  const digits = `substr(${text}, 20, length(${rest}) - length(ltrim(${rest}, ${DIGITS})) + 1)`;
  const seconds = `CASE WHEN substr(${text}, 17, 1) = ':' THEN substr(${text}, 1, 19) || ${fullZone} ELSE ${text} END`;
  return `CASE WHEN ${text} GLOB ${DATE_START} THEN datetime(replace(${seconds}, '/', '-'))
    || CASE WHEN ${hasFraction} THEN rtrim(rtrim(${digits}, '0'), '.') ELSE '' END END`;
}

export const anyAsMoment = (value: string): string =>
  `CASE WHEN typeof(${value}) IN ('integer', 'real') THEN ${numberAsMoment(value)}
    WHEN ${value} IN ('infinity', '-infinity') THEN ${value} ELSE ${textAsMoment(value)} END`;
