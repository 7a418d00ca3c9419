import { SHOP, startProject } from '../support/project';

export const hourly = {
  id: 'hourly',
  source: { table: 'orders' },
  sink: { connection: 'shop', table: 'hourly' },
  load: { mode: 'window', column: 'at' },
  slices: { frequency: 'Hour', interval: 12, concurrency: 2 },
};

const totalOf = (id, frequency, input, time, amount) => ({
  id,
  source: {
    query: `SELECT sum(${amount}) AS total FROM ${input}
            WHERE julianday(${time}) >= julianday(@WindowStart) AND julianday(${time}) < julianday(@WindowEnd)`,
    types: { total: 'BIGINT' },
  },
  sink: { connection: 'shop', table: id },
  slices: { frequency },
  dependsOn: [input],
});

/** Half days, days and months, active on the last day of January and the first of February. */
export const CHAIN = {
  ...SHOP,
  defaults: { ...SHOP.defaults, pipeline: 'sales' },
  pipelines: { sales: { start: '2026-01-31T00:00:00Z', end: '2026-02-02T00:00:00Z' } },
  objects: [
    totalOf('monthly', 'month', 'daily', '_slice_start', 'total'),
    totalOf('daily', 'day', 'hourly', 'at', 'amount'),
    hourly,
  ],
};

export const ORDERS = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, at DATETIME, amount INTEGER);
  INSERT INTO orders VALUES (1, '2026-01-31 00:00:00', 1), (2, '2026-01-31 12:00:00', 2),
    (3, '2026-02-01 11:59:59', 4), (4, '2026-02-01 23:00:00', 8), (5, '2026-02-02 00:00:00', 16);`;

/** The days of the two months that are outside the period, which the months would wait for. */
export const OTHER_DAYS = [
  { object: 'daily', from: '2026-01-01', to: '2026-01-31', state: 'Ready', outsidePeriod: true },
  { object: 'daily', from: '2026-02-02', to: '2026-03-01', state: 'Ready', outsidePeriod: true },
];

/** A running project, with helpers for its slices. */
export async function startSliced(project, { sql = ORDERS, start = startProject } = {}) {
  const p = await start(project);
  p.sql(sql);
  const slices = async (id, query = {}) => (await p.api.get(['objects', id, 'slices'], query)).slices;
  return {
    ...p,
    slices,
    states: async (id, query = {}) => (await slices(id, query)).map(stateOf),
    why: (id, at, asOf) => p.api.get(['objects', id, 'slice'], { at, asOf }),
    mark: (body) => p.api.post(['slices', 'mark'], body),
    /** Backfills or reruns, and follows the run if one starts. */
    async reload(how, body) {
      const change = await p.api.post(['slices', how], body);
      return { ...change, run: change.runId && (await p.follow(change)) };
    },
  };
}

export const stateOf = ({ state, substate, stale }) => [state, stale ? 'stale' : (substate ?? [])].flat().join('/');

/** A run's items as `object MM-DDThh status`. */
export const sliceOutcomes = ({ items }) =>
  items.map(({ object, slice, status }) => `${object} ${slice?.start.slice(5, 13)} ${status}`);
