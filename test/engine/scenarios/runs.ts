import { newRunId } from '../../../src/state/run-records';
import { outcomes, SHOP } from '../../support/project';
import { appending, lakeCounts, lockSource, runWhen, tableOf, withStatus } from '../support';

const full = (id, more = {}) => ({ id, source: { table: id }, ...more });

export function scenarios(start) {
  it('loads in full and from a watermark, in order of priority', async () => {
    const project = await start({ ...SHOP, objects: [full('a'), appending('t'), full('b', { priority: 5 })] });
    project.sql(tableOf('a', 2) + tableOf('b', 3) + tableOf('t', 4));
    expect(outcomes(await project.run())).toEqual(['b succeeded 3', 'a succeeded 2', 't succeeded 4']);
    project.sql('INSERT INTO t VALUES (5); DELETE FROM a WHERE id = 1');
    expect(outcomes(await project.run())).toEqual(['b succeeded 3', 'a succeeded 1', 't succeeded 1']);
    expect(await lakeCounts(project, ['a', 'b', 't'])).toEqual(['1/1', '3/3', '5/5']);
  });

  it('starts a pipeline once, however many ticks were missed or doubled', async () => {
    const cron = '0 0 1 1 *';
    const objects = [full('a', { pipeline: 'yearly' }), full('b')];
    const project = await start({ ...SHOP, pipelines: { yearly: { cron } }, objects });
    project.sql(tableOf('a', 2));
    const startedUpTo = Date.parse('2020-06-01T00:00:00Z');
    await project.services.state.schedules.put([['yearly', { schedule: `${cron} UTC`, startedUpTo }]]);
    await Promise.all([project.host.fireTimer('tick'), project.host.fireTimer('tick')]);
    const [first] = (await project.api.get(['runs'])).runs;
    expect(outcomes(await project.follow(first))).toEqual(['a succeeded 2']);
    await project.host.fireTimer('tick');
    expect((await project.api.get(['runs'])).runs).toMatchObject([{ trigger: 'timer', pipeline: 'yearly' }]);
  });

  it('runs several pages, one after another', async () => {
    const ids = Array.from({ length: 7 }, (_, at) => `o${at}`);
    const project = await start({ ...SHOP, objects: ids.map((id) => appending(id)) }, { PENSTOCK_PAGE_SIZE: '3' });
    project.sql(tableOf('t', 2));
    const run = await project.run();
    expect(outcomes(run)).toEqual(ids.map((id) => `${id} succeeded 2`));
    const overtakers = run.items.filter((item, at) =>
      run.items.slice(0, at - (at % 3)).some((earlier) => earlier.finishedAt > item.startedAt),
    );
    expect(overtakers).toEqual([]);
  });

  it('retries a transient failure', async () => {
    const project = await start({
      ...SHOP,
      objects: [{ ...appending('t'), timeout: '1s', retry: { attempts: 20, delay: '200ms' } }],
    });
    project.sql(tableOf('t', 3));
    const unlock = lockSource(project);
    const started = await project.api.post(['runs']);
    await runWhen(project, started, (run) => run.items[0]?.failedAttempts);
    unlock();
    const [item] = (await project.follow(started)).items;
    expect([item.status, item.failedAttempts[0].error.code]).toEqual(['succeeded', 'TIMED_OUT']);
    expect(await lakeCounts(project, ['t'])).toEqual(['3/3']);
  });

  it('fails one object alone, skips what depends on it, and reruns only those', async () => {
    const objects = [full('c', { dependsOn: ['bad'] }), full('b', { dependsOn: ['a'] }), full('bad'), full('a')];
    const project = await start({ ...SHOP, objects });
    project.sql(tableOf('a', 1) + tableOf('b', 2) + tableOf('c', 3));
    const run = await project.run();
    const item = (from, id) => from.items.find(({ object }) => object === id);
    expect(run.status).toBe('partial');
    expect(outcomes(run).sort()).toEqual(['a succeeded 1', 'b succeeded 2', 'bad failed 0', 'c skipped 0']);
    expect(item(run, 'bad').attempts).toBe(1);
    expect(item(run, 'b').startedAt >= item(run, 'a').finishedAt).toBe(true);

    project.sql(tableOf('bad', 4));
    expect(outcomes(await project.rerun(run))).toEqual(['bad succeeded 4', 'c succeeded 3']);
  });

  it('cancels what is loading and what is waiting, and a rerun picks both up', async () => {
    const project = await start({ ...SHOP, concurrency: 1, objects: [appending('x'), appending('y')] });
    project.sql(tableOf('t', 2));
    const unlock = lockSource(project);
    const started = await project.api.post(['runs']);
    await runWhen(project, started, (run) => withStatus(run, 'running').length === 1);
    await project.api.post(['runs', started.runId, 'cancel']);
    const run = await project.follow(started);
    unlock();
    expect([run.status, ...outcomes(run)]).toEqual(['cancelled', 'x cancelled 0', 'y cancelled 0']);
    expect(outcomes(await project.rerun(run))).toEqual(['x succeeded 2', 'y succeeded 2']);
  });

  it('purges a run that is past its retention, and keeps a newer one', async () => {
    const project = await start({ ...SHOP, objects: [full('a')] });
    project.sql(tableOf('a', 1));
    const { runId } = await project.run();
    const { runs } = project.services.state;
    const long = '2020-01-01T00:00:00.000Z';
    await runs.create({
      ...(await runs.get(runId)),
      runId: newRunId(Date.parse(long)),
      startedAt: long,
      finishedAt: long,
    });
    expect((await project.api.get(['runs'])).runs).toHaveLength(2);
    await project.host.fireTimer('housekeeping');
    expect((await project.api.get(['runs'])).runs).toMatchObject([{ runId }]);
  });
}
