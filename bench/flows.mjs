// Bronze against a bare DuckDB copy, and change capture on a large table against the same on a small one.
// Each load runs through `onboard` and `run` in a process of its own. Its time is the item's, without the start-up.
// Change capture rewrites files of up to 300,000 rows, so its ratio means something only from about scale 0.3.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DuckDBInstance } from '@duckdb/node-api';
import { median, timed, withFolder } from './support/measure.mjs';

const ROUNDS = 7;
const CHANGES = 1000;
const THIS_FILE = fileURLToPath(import.meta.url);

const SCHEMA =
  'meter BIGINT, site STRING, read_at TIMESTAMP, kwh DECIMAL(12,3), tariff STRING, estimated BOOLEAN, seq INT';
const RULES = {
  expect: { known_tariff: "tariff IN ('flat', 'day', 'night')" },
  expect_or_drop: { has_site: 'site IS NOT NULL', not_negative: 'kwh >= 0' },
  expect_or_fail: { has_meter: 'meter IS NOT NULL' },
};

/** One reading for each meter from `first`. One in a hundred breaks a rule. */
const readings = (first, count, seq) => `
  SELECT i AS meter, 'site ' || hash(i) % 5000 AS site, TIMESTAMP '2026-01-01' + to_seconds(hash(i + 1) % 31536000) AS read_at,
    CAST(if(i % 100 = 7, -1, (hash(i + ${seq}) % 9000000) / 1000) AS DECIMAL(12,3)) AS kwh,
    ['flat', 'day', 'night'][1 + i % 3] AS tariff, i % 10 = 0 AS estimated, ${seq} AS seq
  FROM range(${first}, ${first + count}) AS t(i)`;

function newProject(root, keys) {
  const folder = mkdtempSync(join(root, 'project-'));
  const flow = {
    data_flow_id: 1,
    data_flow_group: 'bench',
    source_format: 'cloudFiles',
    source_details: { source_path_dev: 'landing', source_schema_path: 'schema.ddl' },
    bronze_database_dev: 'bronze',
    bronze_table: 'readings',
    ...keys,
  };
  mkdirSync(join(folder, 'landing'));
  writeFileSync(join(folder, 'penstock.yaml'), 'connections: { lake: { type: folder, path: lake } }');
  writeFileSync(join(folder, 'flows.json'), JSON.stringify([flow]));
  writeFileSync(join(folder, 'rules.json'), JSON.stringify(RULES));
  writeFileSync(join(folder, 'schema.ddl'), SCHEMA);
  return folder;
}

async function inChild(task, folder) {
  const { stdout } = await timed(process.execPath, [THIS_FILE, task, folder]);
  return JSON.parse(stdout);
}

/** What a child process can be asked to do. */
const tasks = {
  async load(folder) {
    const { startLocalApp } = await import('../dist/src/client/local-app.js');
    const { followRun } = await import('../dist/src/client/follow-run.js');
    const { api, host, close } = await startLocalApp(folder, {});
    try {
      await api.post(['apply'], { project: { connections: { lake: { type: 'folder', path: 'lake' } } } });
      await api.post(['onboard'], { file: join(folder, 'flows.json'), env: 'dev', layer: 'bronze' });
      const { runId } = await api.post(['runs'], {});
      const [item] = (await followRun(api, runId, { idle: () => host.idle() })).items;
      if (item.status !== 'succeeded') throw new Error(item.error?.message);
      return { rows: item.rows, seconds: (Date.parse(item.finishedAt) - Date.parse(item.startedAt)) / 1000 };
    } finally {
      await close();
    }
  },

  async copy(folder) {
    const duck = await (await DuckDBInstance.create()).connect();
    const start = performance.now();
    await duck.run(`COPY (FROM read_csv('${folder}/landing/*.csv')) TO '${folder}/bare.parquet'`);
    return { seconds: (performance.now() - start) / 1000 };
  },
};

async function intoBronze(duck, root, rows) {
  const [ours, bare] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const folder = newProject(root, { bronze_data_quality_expectations_json_dev: 'rules.json' });
    await duck.run(`COPY (${readings(0, rows, 1)}) TO '${folder}/landing/1.csv'`);
    bare.push(await inChild('copy', folder));
    ours.push(await inChild('load', folder));
    if (ours[round].rows !== rows - Math.ceil((rows - 7) / 100))
      throw new Error(`Bronze has ${ours[round].rows} rows.`);
    rmSync(folder, { recursive: true });
  }
  const work = `${rows} CSV rows through expectations into bronze, against a bare DuckDB copy`;
  const [seconds, reference] = [ours, bare].map((all) => median(all.map((one) => one.seconds)));
  const megabytes = Math.max(...ours.map((one) => one.megabytes));
  return [
    { work, measure: 'seconds', ours: seconds, reference, ratio: seconds / reference, target: 3 },
    { work, measure: 'peak MB, against 1 GB', ours: megabytes, reference: 1024, ratio: megabytes / 1024, target: 1 },
  ];
}

async function smallChanges(duck, root, rows) {
  const folder = newProject(root, { bronze_cdc_apply_changes: { keys: ['meter'], sequence_by: 'seq', scd_type: 1 } });
  await duck.run(`COPY (${readings(0, rows, 1)}) TO '${folder}/landing/1.parquet'`);
  await inChild('load', folder);
  const times = [];
  for (let round = 1; round <= ROUNDS; round++) {
    const first = Math.floor((rows * round) / (ROUNDS + 1));
    await duck.run(`COPY (${readings(first, CHANGES, round + 1)}) TO '${folder}/landing/${round + 1}.parquet'`);
    const load = await inChild('load', folder);
    if (load.rows !== CHANGES) throw new Error(`${load.rows} rows changed.`);
    times.push(load.seconds);
  }
  rmSync(folder, { recursive: true });
  return median(times);
}

export async function run({ scale }) {
  const rows = Math.max(Math.round(1_000_000 * scale), 5 * CHANGES);
  const duck = await (await DuckDBInstance.create()).connect();
  return withFolder(async (root) => {
    const bronze = await intoBronze(duck, root, rows);
    const [reference, ours] = [await smallChanges(duck, root, rows), await smallChanges(duck, root, 10 * rows)];
    const work = `${CHANGES} changes to neighbouring keys of ${10 * rows} rows, against ${rows}`;
    return [...bronze, { work, measure: 'seconds', ours, reference, ratio: ours / reference, target: 2 }];
  }).finally(() => duck.closeSync());
}

if (process.argv[1] === THIS_FILE) {
  const [task, folder] = process.argv.slice(2);
  const result = await tasks[task](folder);
  console.log(JSON.stringify({ ...result, megabytes: Math.round(process.resourceUsage().maxRSS / 1024) }));
}
