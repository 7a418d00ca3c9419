import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { tempFolder } from './temp';
import { condaProgram } from './tools';

/** A Python with deltalake and pyarrow, or undefined; for `describeWith`. */
export const python = condaProgram('python', 'python');

const PRELUDE = `
import datetime, decimal, json, math, os, sys
def exact(value):
    if isinstance(value, dict): return {key: exact(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)): return [exact(part) for part in value]
    if isinstance(value, decimal.Decimal): return format(value, 'f')
    if isinstance(value, (datetime.date, datetime.time)): return value.isoformat().replace('+00:00', 'Z')
    if isinstance(value, bytes): return value.hex()
    if isinstance(value, int) and abs(value) >= 2 ** 53: return str(value)
    if isinstance(value, float) and not math.isfinite(value): return str(value)
    return value
given, result = json.loads(sys.argv[1]), None
`;
// Arrow's threads can abort a normal exit.
const EPILOGUE = `
print(json.dumps(exact(result)), flush=True)
os._exit(0)`;

/**
 * Runs a script that finds `input` in `given` and sets `result`. In that, decimals and large integers become text,
 * times ISO 8601, bytes hex and maps lists of pairs. Importing deltalake takes a second, so do much in one call.
 */
export async function runPython(script: string, input: unknown = null) {
  const args = ['-c', PRELUDE + script + EPILOGUE, JSON.stringify(input)];
  return JSON.parse((await promisify(execFile)(python, args, { maxBuffer: 2 ** 28 })).stdout);
}

/** Reads local Delta tables with delta-rs: for each `{ version, protocol, metadata, schema, rows }`, in no set order of rows. */
export function readWithDeltaRs(...folders: string[]) {
  const script = `
import deltalake, pyarrow
def read(folder):
    table = deltalake.DeltaTable(folder)
    protocol, metadata = table.protocol(), table.metadata()
    rows = pyarrow.table(deltalake.QueryBuilder().register('t', table).execute('select * from t').read_all())
    return dict(
        version=table.version(),
        protocol=dict(reader=protocol.min_reader_version, writer=protocol.min_writer_version, features=protocol.writer_features),
        metadata=dict(description=metadata.description, partitionBy=metadata.partition_columns, properties=metadata.configuration),
        schema={field['name']: field['type'] for field in json.loads(table.schema().to_json())['fields']},
        rows=rows.to_pylist())
result = [read(folder) for folder in given]`;
  return runPython(script, folders);
}

/** Copies all of a store to a new local folder, so that another reader can open what was written to Blob. */
export async function localCopy(store) {
  const folder = tempFolder();
  for await (const { path } of store.list()) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    await store.download(path, join(folder, path));
  }
  return folder;
}
