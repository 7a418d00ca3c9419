// Flows through the real API, control table and orchestration.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { outcomes, startProject } from '../support/project';
import { filesFlow, INFERRED, jsonl, LAKE_ONLY, silverFlow, silverKeys } from './support';

const FOLDER = join(__dirname, '../cases/cdc');
const cases = readdirSync(FOLDER).flatMap((file, at) => {
  const read = JSON.parse(readFileSync(join(FOLDER, file), 'utf8'));
  // Snapshots are captured in both layers. Some of the cases of events are captured in silver, and the rest in bronze.
  const layers = read.snapshot ? ['bronze', 'silver'] : [at % 4 === 0 ? 'silver' : 'bronze'];
  return layers.map((layer) => ({
    name: `${file.replace('.json', '').replaceAll('-', '_')}_${layer}`,
    layer,
    ...read,
  }));
});

function flowOf({ name, layer, cdc, snapshot }) {
  const keys = { ...INFERRED, ...(layer === 'silver' && silverKeys(name)) };
  if (!snapshot) return filesFlow(name, { ...keys, [`${layer}_cdc_apply_changes`]: cdc });
  return filesFlow(
    name,
    { ...keys, source_format: 'snapshot', [`${layer}_apply_changes_from_snapshot`]: cdc },
    { snapshot_format: 'json' },
  );
}

async function flowProject() {
  const project = await startProject(LAKE_ONLY);
  const onboardFile = (file, options = {}) =>
    project.api.post(['onboard'], { file: join(project.folder, file), env: 'dev', layer: 'bronze_silver', ...options });
  function onboard(flows, options = {}) {
    project.write('flows.yaml', stringify(flows));
    return onboardFile('flows.yaml', options);
  }
  return { ...project, onboard, onboardFile };
}

describe('the cases of change data capture', () => {
  let project;

  beforeAll(async () => {
    project = await flowProject();
    await project.onboard(cases.map(flowOf));
    for (let batch = 0; cases.some(({ batches }) => batches[batch]); batch++) {
      for (const { name, batches } of cases.filter(({ batches }) => batches[batch])) {
        project.write(`landing/${name}/batch${batch}.json`, jsonl(...batches[batch]));
      }
      expect((await project.run()).items.flatMap(({ error }) => error ?? [])).toEqual([]);
    }
  });

  it.each(cases)('$name', async ({ name, layer, cdc, expect: rows }) => {
    const order = Number(cdc.scd_type) === 2 ? 'meter, __START_AT' : 'meter';
    expect(await project.query(`SELECT * EXCLUDE (_rescued_data) FROM ${layer}.${name} ORDER BY ${order}`)).toEqual(
      rows,
    );
  });
});

it('runs the example', async () => {
  const project = await flowProject();
  const example = join(__dirname, '../../examples/flows');
  for (const part of ['onboarding.yaml', 'conf', 'landing'])
    cpSync(join(example, part), join(project.folder, part), { recursive: true });
  await project.onboardFile('onboarding.yaml');
  expect((await project.run({ pipeline: 'energy' })).status).toBe('succeeded');
  cpSync(join(example, 'later'), join(project.folder, 'landing'), { recursive: true });
  await project.run();
  expect(await project.query('FROM silver.site_totals ORDER BY site')).toEqual([
    { site: 'Ayr', readings: 2, kwh: '19.75' },
    { site: 'Bude', readings: 2, kwh: '144.75' },
    { site: 'Crewe', readings: 1, kwh: '9.00' },
  ]);
  expect(await project.query('SELECT _error, _rescued_data FROM bronze.readings_quarantine ORDER BY ALL')).toEqual([
    { _error: 'not_negative', _rescued_data: null },
    { _error: 'plausible, has_meter, not_negative', _rescued_data: '{"kwh":"unknown"}' },
  ]);
  expect(await project.query('SELECT count(*) AS n FROM silver_dataflowspec')).toEqual([{ n: 3 }]);
});

describe('onboarding', () => {
  const ids = async ({ api }) => (await api.get(['objects'])).objects.map(({ id }) => id);

  it('changes nothing on an error or in a dry run, keeps what people set, and drops the object of a renamed table', async () => {
    const project = await flowProject();
    await expect(project.onboard([filesFlow('a'), filesFlow('b', { bronze_tabel: 'b' })])).rejects.toThrow(
      'bronze_tabel',
    );
    await project.onboard([filesFlow('a')], { dryRun: true });
    expect([await ids(project), existsSync(join(project.folder, 'lake'))]).toEqual([[], false]);

    await project.onboard([filesFlow('a'), filesFlow('b')]);
    await project.api.call('PATCH', ['objects', 'bronze.a'], {}, { enabled: false });
    const { removed } = await project.onboard([filesFlow('a'), filesFlow('b', { bronze_table: 'c' })]);
    await project.apply(LAKE_ONLY, { prune: true });
    expect(removed).toEqual(['bronze.b']);
    expect(outcomes(await project.run())).toEqual(['bronze.c succeeded 0']);
  });

  it.each([
    ['combined', 'succeeded'],
    ['split', 'skipped'],
  ])('in %s mode, a silver flow has %s when another bronze flow fails', async (mode, status) => {
    const project = await flowProject();
    project.write('landing/good/1.csv', 'id\n1\n');
    project.write('landing/bad/1.parquet', 'not Parquet');
    await project.onboard([filesFlow('good'), filesFlow('bad')], { layer: 'bronze' });
    await project.onboard([silverFlow('s', 'good', { silver_transformation_json_dev: null })], {
      layer: 'silver',
      mode,
    });
    expect((await project.run()).items.map((item) => item.status)).toEqual(['succeeded', 'failed', status]);
  });
});
