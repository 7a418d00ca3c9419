import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TableClient } from '@azure/data-tables';
import { ContainerClient } from '@azure/storage-blob';
import { readAddress } from '../../src/local/azurite/address';
import { useEmbeddedStorage } from '../../src/local/embedded-storage';
import { tempFolder } from '../support/temp';

const dataOf = (project) => join(project, '.penstock', 'storage-v1');
const container = ({ connectionString }) => new ContainerClient(connectionString, 'lake');
const table = ({ connectionString }) =>
  TableClient.fromConnectionString(connectionString, 'rows', { allowInsecureConnection: true });

async function write(storage, name, text) {
  await container(storage).createIfNotExists();
  await container(storage).uploadBlockBlob(name, text, text.length);
}

const read = async (storage, name) => String(await container(storage).getBlobClient(name).downloadToBuffer());

async function until(condition) {
  while (!condition()) await sleep(20);
}

it('gives racing commands one server, which keeps every concurrent write and rolls back failed batches', async () => {
  const project = tempFolder();
  const users = await Promise.all([1, 2, 3].map(() => useEmbeddedStorage(project)));
  expect(new Set(users.map((user) => user.connectionString)).size).toBe(1);
  expect(readFileSync(join(project, '.penstock', '.gitignore'), 'utf8')).toBe('*\n');
  await users[0].release();

  const rows = table(users[1]);
  await rows.createTable();
  await rows.createEntity({ partitionKey: 'p', rowKey: 'taken' });
  const batch = (name, last) =>
    rows.submitTransaction([`${name}a`, `${name}b`, last].map((rowKey) => ['create', { partitionKey: 'p', rowKey }]));
  const names = Array.from({ length: 10 }, (_, at) => `n${at}`);
  await Promise.all(
    names.flatMap((name) => [
      batch(name, `${name}c`),
      expect(batch(`lost${name}`, 'taken')).rejects.toMatchObject({ statusCode: 409 }),
      rows.upsertEntity({ partitionKey: 'p', rowKey: 'taken', [name]: 1 }),
      write(users[2], name, name),
    ]),
  );

  // This start races the shutdown.
  const [, , later] = await Promise.all([
    users[1].release(),
    users[2].release(),
    sleep(2).then(() => useEmbeddedStorage(project)),
  ]);
  const kept = [];
  for await (const row of table(later).listEntities()) kept.push(row);
  expect(kept.map((row) => row.rowKey)).toEqual([
    ...names.flatMap((name) => [`${name}a`, `${name}b`, `${name}c`]),
    'taken',
  ]);
  expect(Object.keys(kept.at(-1))).toEqual(expect.arrayContaining(names));
  expect(await Promise.all(names.map((name) => read(later, name)))).toEqual(names);
  await later.release();
  expect(readAddress(dataOf(project))).toBeUndefined();
});

it('saves and ends when the process group of its last user is killed', async () => {
  const project = tempFolder();
  const script = `require('./dist/src/local/embedded-storage').useEmbeddedStorage(process.argv[1])
    .then((storage) => process.on('message', () => {}).send(storage.connectionString))`;
  const user = spawn(process.execPath, ['-e', script, project], { detached: true, stdio: ['ignore', 1, 2, 'ipc'] });
  const [connectionString] = await Promise.race([once(user, 'message'), once(user, 'exit')]);
  await write({ connectionString }, 'last', 'words');
  process.kill(-user.pid, 'SIGKILL');
  await until(() => !readAddress(dataOf(project)));

  const moved = join(tempFolder(), 'moved');
  renameSync(project, moved);
  const storage = await useEmbeddedStorage(moved);
  expect(await read(storage, 'last')).toBe('words');
  await storage.release();
});

it('keeps a copy of a running project apart, and recovers from a killed server', async () => {
  const [project, copy] = [tempFolder(), tempFolder()];
  const original = await useEmbeddedStorage(project);
  await write(original, 'kept', 'before');
  await (await useEmbeddedStorage(project)).release();
  cpSync(project, copy, { recursive: true });

  const copied = await useEmbeddedStorage(copy);
  expect(await read(copied, 'kept')).toBe('before');
  await write(copied, 'kept', 'after');
  await copied.release();

  process.kill(readAddress(dataOf(project)).pid, 'SIGKILL');
  await original.release();
  writeFileSync(join(dataOf(project), 'extents', 'unused'), 'left by an overwritten blob');
  const recovered = await useEmbeddedStorage(project);
  expect(await read(recovered, 'kept')).toBe('before');
  expect(readdirSync(join(dataOf(project), 'extents'))).toHaveLength(1);
  await recovered.release();
});

it('names a damaged data file and leaves it as it is, whatever the lock files hold', async () => {
  const project = tempFolder();
  mkdirSync(dataOf(project), { recursive: true });
  for (const name of ['tables.json', 'server.json', 'server.lock']) writeFileSync(join(dataOf(project), name), '{"cut');
  await expect(useEmbeddedStorage(project)).rejects.toThrow(/did not start: tables.json could not be loaded/);
  expect(readFileSync(join(dataOf(project), 'tables.json'), 'utf8')).toBe('{"cut');
});
