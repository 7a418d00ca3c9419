import { CHAIN, OTHER_DAYS, sliceOutcomes, startSliced } from './chain';

const LATER = { asOf: '2026-03-01T00:00:00Z' };

describe('an hourly to daily to monthly chain', () => {
  test('one failed hour holds back only its day and month, and its rerun releases them', async () => {
    const p = await startSliced(CHAIN);
    for (const days of OTHER_DAYS) await p.mark(days);
    p.sql("UPDATE orders SET amount = 'broken' WHERE id = 2");

    const run = await p.run(LATER);
    expect(sliceOutcomes(run)).toEqual([
      'hourly 01-31T00 succeeded',
      'hourly 01-31T12 failed',
      'hourly 02-01T00 succeeded',
      'hourly 02-01T12 succeeded',
      'daily 01-31T00 skipped',
      'daily 02-01T00 succeeded',
      'monthly 01-01T00 skipped',
      'monthly 02-01T00 succeeded',
    ]);
    expect(await p.states('hourly', LATER)).toEqual(['Ready', 'Failed', 'Ready', 'Ready']);
    expect(await p.states('daily', LATER)).toEqual(['Waiting/DatasetDependencies', 'Ready']);
    expect(await p.why('daily', '2026-01-31T09:00Z')).toMatchObject({
      reason: 'It waits for 1 slice of "hourly" (Failed).',
      waitsFor: [{ object: 'hourly', start: '2026-01-31T12:00:00.000Z', count: 1, state: 'Failed' }],
    });

    p.sql('UPDATE orders SET amount = 2 WHERE id = 2');
    const released = ['hourly 01-31T12 succeeded', 'daily 01-31T00 succeeded', 'monthly 01-01T00 succeeded'];
    expect(sliceOutcomes(await p.rerun(run))).toEqual(released);
    expect(p.sql('SELECT total FROM monthly ORDER BY _slice_start')).toEqual([{ total: 3 }, { total: 12 }]);
    expect(await p.run(LATER)).toMatchObject({ status: 'succeeded', items: [] });
  });
});
