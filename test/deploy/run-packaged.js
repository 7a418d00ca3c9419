// Runs an unzipped app as the Functions worker would: by its package.json, with its settings in the environment.
// Arguments: the app's folder and a project as JSON. Prints the run, and what loading the entry point cost.
const { join } = require('node:path');
const { ApiClient } = require('../../dist/src/client/api-client');
const { followRun } = require('../../dist/src/client/follow-run');
const { startLocalHost } = require('../../dist/src/local/host');

async function main(folder, project) {
  let loaded;
  const host = await startLocalHost({
    load() {
      const before = new Set(Object.keys(require.cache));
      require(join(folder, require(join(folder, 'package.json')).main));
      loaded = Object.keys(require.cache).filter((path) => !before.has(path));
    },
  });
  const api = new ApiClient('http://127.0.0.1', host.fetch);
  await api.post(['apply'], { project: JSON.parse(project) });
  const run = await followRun(api, (await api.post(['runs'])).runId);
  console.log(JSON.stringify({ run, loaded }));
  await host.stop();
}

main(...process.argv.slice(2));
