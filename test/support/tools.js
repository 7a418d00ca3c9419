// Finds the outside programs that the full suites and the benchmark use. `.ci/install` installs them.
const { existsSync } = require('node:fs');
const { homedir } = require('node:os');
const { delimiter, join } = require('node:path');

const toolsFolder = process.env.PENSTOCK_TOOLS ?? join(homedir(), '.cache', 'penstock-tools');

/** The path of a program, looked for in `folders` and then on PATH. */
function findProgram(name, ...folders) {
  return [...folders, ...(process.env.PATH ?? '').split(delimiter)]
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** A program of one of the conda-forge environments in the tools folder. */
function condaProgram(environment, name) {
  const path = join(toolsFolder, environment, 'bin', name);
  return existsSync(path) ? path : undefined;
}

/** `describe` where the tool was found. Otherwise its suites are skipped, or fail under PENSTOCK_REQUIRE_TOOLS. */
function describeWith(tool, found) {
  if (found) return describe;
  if (process.env.PENSTOCK_REQUIRE_TOOLS) throw new Error(`${tool} is not installed. Run .ci/install.`);
  return describe.skip;
}

module.exports = { toolsFolder, findProgram, condaProgram, describeWith };
