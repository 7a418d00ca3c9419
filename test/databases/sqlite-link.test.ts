import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import Libsql from 'libsql';
import { Link } from '../../src/connectors/sqlite/link';
import { SqliteSession } from '../../src/connectors/sqlite/session';
import { numbers } from '../support/numbers';
import { tempFolder } from '../support/temp';

/** Lets the driver's thread go on while this one hears nothing of it. */
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

function open() {
  const path = join(tempFolder(), 'db.sqlite');
  const other = new Libsql(path);
  other.exec(`CREATE TABLE t (v INTEGER UNIQUE); ${numbers(500)} INSERT INTO t SELECT i FROM n`);
  const countAlone = () => {
    other.exec('BEGIN EXCLUSIVE; COMMIT');
    return other.prepare('SELECT count(*) AS n FROM t').get().n;
  };
  return { link: new Link(path, 'rwc'), countAlone };
}

describe.each([
  ['outside a transaction', ''],
  ['in a transaction that has written', 'BEGIN EXCLUSIVE; DELETE FROM t WHERE v = 1'],
])('closing a link %s frees the file and keeps nothing', (_name, begin) => {
  test.each([
    ['as a statement starts', `${numbers(1e12)} SELECT count(*) FROM n, (SELECT max(v) FROM t)`, 0],
    ['as a write starts', `${numbers(1e12)} INSERT INTO t SELECT -max(i) FROM n`, 0],
    ['just after a first row', 'SELECT a.v FROM t a, t b, t c, t d', 5],
  ])('%s', async (_moment, query, ms) => {
    for (let round = 0; round < 10; round++) {
      const { link, countAlone } = open();
      await link.script(begin);
      const rows = link.rows(await link.prepare(query), []).catch((error) => error);
      block(ms);
      await link.close();
      expect(await rows).toMatchObject({ code: 'UNAVAILABLE' });
      expect(countAlone()).toBe(500);
    }
  });

  test.each([1, 100, 101, 499])('after %i rows have been read', async (count) => {
    const { link, countAlone } = open();
    await link.script(begin);
    const rows = (await link.rows(await link.prepare('SELECT v FROM t'), []))[Symbol.iterator]();
    for (let row = 0; row < count; row++) rows.next();
    await link.close();
    expect(countAlone()).toBe(500);
  });
});

test('closing a link does not run a failed write again', async () => {
  const { link, countAlone } = open();
  await link.script('BEGIN EXCLUSIVE; INSERT INTO t VALUES (0)');
  await expect(link.all('INSERT INTO t VALUES (0)')).rejects.toThrow('UNIQUE');
  await link.close();
  expect(countAlone()).toBe(500);
});

test('garbage collection does not wait for a running statement', async () => {
  setFlagsFromString('--expose-gc');
  const { link } = open();
  for (let at = 0; at < 5; at++) await link.all(`SELECT ${at}`);
  const running = link.all(await link.prepare(`${numbers(1e8)} SELECT count(*) FROM n`)).catch((error) => error);
  await sleep(20);
  runInNewContext('gc')();
  await sleep(20);
  expect(await Promise.race([running, sleep(20, 'still running')])).toBe('still running');
  await link.close();
  expect(await running).toMatchObject({ code: 'UNAVAILABLE' });
});

test('a session that has prepared very much goes on working, but is not lent again', async () => {
  const session = new SqliteSession(join(tempFolder(), 'db.sqlite'), 'write');
  for (let at = 0; at < 1000; at++) await session.query('SELECT 1');
  expect(session.isOpen()).toBe(true);
  for (let at = 0; at < 400; at++) await session.query(`SELECT ${at} -- ${'x'.repeat(1000)}`);
  expect(session.isOpen()).toBe(false);
  expect(await session.query('SELECT 2')).toEqual([['2']]);
  await session.close();
});

test('a session that is closed before its first statement starts writes nothing', async () => {
  const path = join(tempFolder(), 'db.sqlite');
  const session = new SqliteSession(path, 'write');
  const running = session.run('CREATE TABLE t (v)').catch((error) => error);
  await session.close();
  expect(await running).toMatchObject({ code: 'UNAVAILABLE' });
  expect(existsSync(path)).toBe(false);
});
