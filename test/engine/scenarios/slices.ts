import { CHAIN, OTHER_DAYS, sliceOutcomes, startSliced } from '../../slices/chain';

const LATER = { asOf: '2026-03-01T00:00:00Z' };

export function scenarios(start) {
  it('holds back only the day and month of a failed hour, and releases them when it is rerun', async () => {
    const p = await startSliced(CHAIN, { start });
    for (const days of OTHER_DAYS) await p.mark(days);
    p.sql("UPDATE orders SET amount = 'broken' WHERE id = 2");

    expect(sliceOutcomes(await p.run(LATER))).toEqual([
      ...[
        'hourly 01-31T00 succeeded',
        'hourly 01-31T12 failed',
        'hourly 02-01T00 succeeded',
        'hourly 02-01T12 succeeded',
      ],
      ...[
        'daily 01-31T00 skipped',
        'daily 02-01T00 succeeded',
        'monthly 01-01T00 skipped',
        'monthly 02-01T00 succeeded',
      ],
    ]);
    expect(await p.states('hourly', LATER)).toEqual(['Ready', 'Failed', 'Ready', 'Ready']);
    expect(await p.states('daily', LATER)).toEqual(['Waiting/DatasetDependencies', 'Ready']);
    expect(await p.states('monthly', LATER)).toEqual(['Waiting/DatasetDependencies', 'Ready']);

    p.sql('UPDATE orders SET amount = 2 WHERE id = 2');
    const { run } = await p.reload('rerun', { object: 'hourly', from: '2026-01-31T12:00Z', ...LATER });
    expect(sliceOutcomes(run)).toEqual([
      'hourly 01-31T12 succeeded',
      'daily 01-31T00 succeeded',
      'monthly 01-01T00 succeeded',
    ]);
    expect(p.sql('SELECT total FROM monthly ORDER BY _slice_start')).toEqual([{ total: 3 }, { total: 12 }]);
    expect(await p.run(LATER)).toMatchObject({ status: 'succeeded', items: [] });
  });
}
