import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesFlow, flowProject, jsonl, silverKeys } from './support';

const FOLDER = join(__dirname, '../cases/cdc');
const cases = readdirSync(FOLDER).map((file) => ({
  name: file.replace('.json', '').replaceAll('-', '_'),
  ...JSON.parse(readFileSync(join(FOLDER, file), 'utf8')),
}));

/** Every other case of events is captured in silver, and the rest in bronze. */
const layerOf = ({ snapshot }, at) => (!snapshot && at % 2 === 0 ? 'silver' : 'bronze');

function flowOf({ name, cdc, snapshot }, layer) {
  const common = { data_flow_group: 'cases', bronze_reader_options: { 'cloudFiles.inferColumnTypes': 'true' } };
  if (snapshot) {
    const keys = { ...common, source_format: 'snapshot', bronze_apply_changes_from_snapshot: cdc };
    return filesFlow(name, keys, { snapshot_format: 'json' });
  }
  return filesFlow(name, {
    ...common,
    ...(layer === 'silver' && silverKeys(name)),
    [`${layer}_cdc_apply_changes`]: cdc,
  });
}

describe('the cases of change data capture, through onboard and run', () => {
  let project;

  beforeAll(async () => {
    project = await flowProject();
    await project.onboard(cases.map((one, at) => flowOf(one, layerOf(one, at))));
    for (let batch = 0; cases.some(({ batches }) => batches[batch]); batch++) {
      for (const { name, batches } of cases.filter(({ batches }) => batches[batch])) {
        project.write(`landing/${name}/batch${batch}.json`, jsonl(batches[batch]));
      }
      await project.runGroup('cases');
    }
  });

  it.each(cases.map((one, at) => ({ ...one, layer: layerOf(one, at) })))('$name in $layer', async (one) => {
    const order = Number(one.cdc.scd_type) === 2 ? 'meter, __START_AT' : 'meter';
    const sql = `SELECT * EXCLUDE (_rescued_data) FROM ${one.layer}.${one.name} ORDER BY ${order}`;
    expect(await project.query(sql)).toEqual(one.expect);
  });
});
