import fc from 'fast-check';
import { PipelineSpec } from '../../src/model/pipeline';
import { orderByInputs } from '../../src/plan/graph';
import { fillPath } from '../../src/plan/path-template';
import { dueOccurrence } from '../../src/plan/schedule';

describe('ordering by inputs', () => {
  const graphs = fc.array(fc.array(fc.nat(9), { maxLength: 3 }), { minLength: 10, maxLength: 10 });

  it('puts every input first, and reports exactly the nodes that reach themselves', () => {
    const property = fc.property(graphs, (inputs) => {
      const nodes = inputs.map((_, node) => node);
      const reach = (node, seen = new Set()) => {
        for (const input of inputs[node]) if (!seen.has(input)) reach(input, seen.add(input));
        return seen;
      };
      const { order, cycles } = orderByInputs(nodes, (node) => inputs[node]);
      expect(order.toSorted()).toEqual(nodes);
      expect(cycles.flat().sort()).toEqual(nodes.filter((node) => reach(node).has(node)));
      for (const node of nodes) {
        const outsideItsCycle = inputs[node].filter((input) => !reach(input).has(node));
        for (const input of outsideItsCycle) expect(order.indexOf(input)).toBeLessThan(order.indexOf(node));
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it('handles a chain longer than the call stack', () => {
    const nodes = Array.from({ length: 50_000 }, (_, node) => node);
    expect(orderByInputs(nodes, (node) => (node < 49_999 ? [node + 1] : [])).order[0]).toBe(49_999);
  });
});

describe('cron schedules', () => {
  /** The occurrences that a tick every five minutes starts. */
  function started(cron, from, hours) {
    const pipeline = PipelineSpec.parse({ cron, timeZone: 'Europe/London' });
    const times = [];
    let after = Date.parse(from);
    for (let now = after; now <= Date.parse(from) + hours * 3_600_000; now += 300_000) {
      const due = dueOccurrence(pipeline, after, now);
      if (due !== undefined) times.push(new Date((after = due)).toISOString().slice(5, 16));
    }
    return times;
  }

  it('starts once on the day that a clock change skips its time', () => {
    expect(started('30 1 * * *', '2027-03-27T23:00Z', 5)).toEqual(['03-28T01:00']);
  });

  it('starts once on the day that a clock change repeats its time', () => {
    expect(started('30 1 * * *', '2027-10-30T23:00Z', 5)).toHaveLength(1);
  });

  it.each(['61 * * * *', 'nightly', '0 0 30 2 *', '2030-01-01T00:00:00'])('refuses %s', (cron) => {
    expect(PipelineSpec.safeParse({ cron }).success).toBe(false);
  });
});

describe('dates in paths', () => {
  const times = { SliceStart: '2026-07-04T23:05:09.000Z' };

  it.each([
    ['yyyy/MM/dd/HH', 'UTC', '2026/07/04/23'],
    ['yy-%M-%d hh:mm:ss tt', 'UTC', '26-7-4 11:05:09 PM'],
    ["'day='ddd MMM", 'UTC', 'day=Sat Jul'],
    ['yyyyMMddTHH', 'Europe/London', '20260705T00'],
  ])('formats %s in %s', (format, zone, expected) => {
    expect(fillPath(`a/{SliceStart:${format}}`, times, zone)).toBe(`a/${expected}`);
  });

  it('refuses an unknown name, and a format that would never change', () => {
    expect(() => fillPath('{SliceStrat:yyyy}', times)).toThrow('Did you mean "SliceStart"?');
    expect(() => fillPath('{SliceStart:YYYY}', times)).toThrow('write yyyy');
  });
});
