const { rmSync } = require('node:fs');

module.exports = function globalTeardown() {
  globalThis.azurite.kill('SIGKILL');
  rmSync(process.env.PENSTOCK_TEST_TMP, { recursive: true, force: true, maxRetries: 3 });
};
