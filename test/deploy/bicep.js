// Microsoft's Bicep compiler, which the .NET SDK fetches from NuGet on first use.
const { execFileSync, spawnSync } = require('node:child_process');
const { chmodSync, existsSync, mkdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { findProgram, toolsFolder } = require('../support/tools');

const VERSION = '0.49.2';
const SYSTEM = { darwin: 'osx', win32: 'win' }[process.platform] ?? process.platform;
const PACKAGE = `Azure.Bicep.CommandLine.${SYSTEM}-${process.arch}`;
const folder = join(toolsFolder, 'bicep');
const program = join(folder, PACKAGE.toLowerCase(), VERSION, 'tools', SYSTEM === 'win' ? 'bicep.exe' : 'bicep');
const env = { ...process.env, DOTNET_CLI_TELEMETRY_OPTOUT: '1', DOTNET_NOLOGO: '1' };

function install() {
  if (!findProgram('dotnet'))
    throw new Error('The Bicep compiler is fetched with the .NET SDK, which is not installed.');
  const project = join(folder, 'bicep.csproj');
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    project,
    `<Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup><TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit></PropertyGroup>
      <ItemGroup><PackageDownload Include="${PACKAGE}" Version="[${VERSION}]" /></ItemGroup>
    </Project>`,
  );
  execFileSync('dotnet', ['restore', project, '--packages', folder, '--disable-build-servers'], {
    env,
    stdio: [0, 2, 2],
  });
  chmodSync(program, 0o755);
}

/** Throws if the compiler fails. Its warnings come back as `diagnostics`. */
function runBicep(...args) {
  if (!existsSync(program)) install();
  const { status, stdout, stderr } = spawnSync(program, args, { env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`bicep ${args[0]} failed:\n${stderr}`);
  return { output: stdout, diagnostics: stderr.trim() };
}

module.exports = { runBicep };
