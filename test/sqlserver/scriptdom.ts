import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { describeWith, findProgram, toolsFolder } from '../support/tools';

const SOURCES = ['ScriptDom.csproj', 'Program.cs'];
const env = { ...process.env, DOTNET_CLI_TELEMETRY_OPTOUT: '1', DOTNET_NOLOGO: '1' };
const dotnet = findProgram('dotnet');

export const describeWithScriptDom = describeWith('The .NET SDK', dotnet);

/** The statements that Microsoft's parser refuses, with its reasons. `edition` is `sqlserver` (2016) or `fabric`. */
export async function refusedByScriptDom(statements, edition = 'sqlserver') {
  const distinct = [...new Set(statements)];
  const output = execFileSync(dotnet, [await built(), edition], { env, input: JSON.stringify(distinct) });
  return JSON.parse(output.toString()).flatMap((errors, at) =>
    errors.length > 0 ? [{ statement: distinct[at], errors }] : [],
  );
}

/** Builds the tool once for each version of its source. */
async function built() {
  const source = (name) => join(__dirname, 'scriptdom', name);
  const hash = createHash('sha256').update(SOURCES.map((name) => readFileSync(source(name), 'utf8')).join());
  const folder = join(toolsFolder, `scriptdom-${hash.digest('hex').slice(0, 12)}`);
  const tool = join(folder, 'out', 'check-tsql.dll');
  mkdirSync(folder, { recursive: true });
  const release = await lock(folder, { stale: 170_000, retries: { retries: 170, factor: 1 } });
  try {
    if (existsSync(tool)) return tool;
    for (const name of SOURCES) cpSync(source(name), join(folder, name));
    execFileSync(dotnet, ['build', '--output', 'out', '--disable-build-servers'], { cwd: folder, env });
    return tool;
  } finally {
    await release();
  }
}
