// Adds a Queue service, which only Microsoft's engine needs, to the tests' storage account.
const { createAzuriteServer } = require('../../dist/src/local/azurite/load');
const { speedUpAzurite } = require('../../dist/src/local/azurite/speed-up');

const [, account, key] = /AccountName=([^;]+);AccountKey=([^;]+)/.exec(process.env.PENSTOCK_TEST_STORAGE);
process.env.AZURITE_ACCOUNTS = `${account}:${key}`;
process.on('disconnect', () => process.exit());

speedUpAzurite();
const server = createAzuriteServer('Queue', { isMemoryPersistence: true });
server.start().then(() => process.send({ ready: `QueueEndpoint=${server.getHttpServerAddress()}/${account};` }));
