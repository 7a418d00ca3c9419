import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { remoteClient } from '../../src/client/api-client';
import { peakOf } from '../support/gates';
import { BIN, outcomes, projectCalls, projectFolder, SHOP } from '../support/project';

it('runs 12,000 objects over three pages at the cap, and reruns only the bad one over HTTP', async () => {
  const { folder, sql } = projectFolder(SHOP);
  sql('CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)');
  const dev = spawn(process.execPath, [BIN, 'dev', '--port', '0', '--json'], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const { url } = JSON.parse((await once(dev.stdout, 'data'))[0]);
    const app = projectCalls(remoteClient(url, {}));
    const objects = Array.from({ length: 12_000 }, (_, at) => ({
      id: `o${at}`,
      source: { table: at === 7777 ? 'late' : 't' },
    }));
    await app.apply({ ...SHOP, objects });

    const run = await app.run();
    expect(run).toMatchObject({ status: 'partial', rows: 11_999, tally: { succeeded: 11_999, failed: 1 } });
    expect(run.items.map((item) => item.object)).toEqual(objects.map(({ id }) => id));
    const pages = [0, 5000, 10_000].map((start) => run.items.slice(start, start + 5000));
    const times = (page, which) => page.map((item) => item[which]).sort();
    for (const at of [1, 2])
      expect(times(pages[at], 'startedAt')[0] >= times(pages[at - 1], 'finishedAt').at(-1)).toBe(true);
    expect(peakOf(run.items)).toBe(20);

    sql('CREATE TABLE late AS SELECT * FROM t');
    expect(outcomes(await app.rerun(run))).toEqual(['o7777 succeeded 1']);
  } finally {
    dev.kill();
    await once(dev, 'exit');
  }
}, 900_000);
