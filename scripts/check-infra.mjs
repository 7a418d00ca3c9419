// Builds and lints the Bicep template, and fails on any warning.
import { fileURLToPath } from 'node:url';
import { runBicep } from '../test/deploy/bicep.js';

// `build` runs the linter too, by the rules in infra/bicepconfig.json.
const { diagnostics } = runBicep('build', fileURLToPath(new URL('../infra/main.bicep', import.meta.url)), '--stdout');
if (diagnostics !== '') {
  console.error(diagnostics);
  process.exit(1);
}
console.log('infra/main.bicep builds without warnings.');
