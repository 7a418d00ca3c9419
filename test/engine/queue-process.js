// Adds a Queue service, which only Microsoft's engine needs, to the tests' storage account.
const { createAzuriteServer, speedUpLoading } = require('../../dist/src/local/azurite/load');

const [, account, key] = /AccountName=([^;]+);AccountKey=([^;]+)/.exec(process.env.PENSTOCK_TEST_STORAGE);
process.env.AZURITE_ACCOUNTS = `${account}:${key}`;
process.on('disconnect', () => process.exit());

speedUpLoading();
const server = createAzuriteServer('Queue', { isMemoryPersistence: true });
server.start().then(() => process.send({ ready: `QueueEndpoint=${server.getHttpServerAddress()}/${account};` }));
