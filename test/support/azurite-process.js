// Serves Blob and Table storage from memory on free loopback ports, and sends the connection string to its parent.
const { execFileSync } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const { join } = require('node:path');

// This is the CLI's own Azurite, so it needs the build even when Jest is run directly.
execFileSync(process.execPath, ['scripts/ready.mjs'], { cwd: join(__dirname, '..', '..'), stdio: [0, 2, 2] });
const { createAzuriteServer } = require('../../dist/src/local/azurite/load');
const { speedUpAzurite } = require('../../dist/src/local/azurite/speed-up');

const key = randomBytes(32).toString('base64');
process.env.AZURITE_ACCOUNTS = `test:${key}`;
process.on('disconnect', () => process.exit());

async function serve(service) {
  const server = createAzuriteServer(service, { isMemoryPersistence: true });
  await server.start();
  return `${service}Endpoint=${server.getHttpServerAddress()}/test`;
}

speedUpAzurite();
Promise.all([serve('Blob'), serve('Table')]).then((endpoints) => {
  process.send(`DefaultEndpointsProtocol=http;AccountName=test;AccountKey=${key};${endpoints.join(';')};`);
});
