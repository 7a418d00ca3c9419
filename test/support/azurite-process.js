// Serves Blob and Table storage from memory on free loopback ports, and sends the connection string to its parent.
const { randomBytes } = require('node:crypto');

const key = randomBytes(32).toString('base64');
process.env.AZURITE_ACCOUNTS = `test:${key}`;
process.on('disconnect', () => process.exit());

async function serve(service, name) {
  const Configuration = require(`azurite/dist/src/${service}/${name}Configuration`).default;
  const Server = require(`azurite/dist/src/${service}/${name}Server`).default;
  const settings = { enableAccessLog: false, skipApiVersionCheck: true, isMemoryPersistence: true };
  const server = new Server(Object.assign(new Configuration('127.0.0.1', 0), settings));
  await server.start();
  return `${name}Endpoint=${server.getHttpServerAddress()}/test`;
}

// Azurite's telemetry starts only in its own command line, which this bypasses.
Promise.all([serve('blob', 'Blob'), serve('table', 'Table')]).then((endpoints) => {
  process.send(`DefaultEndpointsProtocol=http;AccountName=test;AccountKey=${key};${endpoints.join(';')};`);
});
