// The documented rule, written out plainly and apart from the SQL: per key, sort all events and replay them.
// An event is { meter, site, tariff, seq, op }, where op is U, D or T.

const VALUES = ['site', 'tariff'];

export function replayEvents(events, { type, sticky = [], tracked = VALUES }) {
  const truncatedAt = Math.max(...events.filter(({ op }) => op === 'T').map(({ seq }) => seq));
  const live = events.filter(({ op, seq }) => op !== 'T' && seq >= truncatedAt).sort((a, b) => a.seq - b.seq);
  const rows = [];
  const open = new Map();
  for (const event of live) {
    const current = open.get(event.meter);
    if (event.op === 'D') {
      if (current) current.__END_AT = event.seq;
      open.delete(event.meter);
      continue;
    }
    const valueOf = (name) => (event[name] === null && sticky.includes(name) ? (current?.[name] ?? null) : event[name]);
    const values = Object.fromEntries(VALUES.map((name) => [name, valueOf(name)]));
    if (current && tracked.every((name) => current[name] === values[name])) {
      Object.assign(current, values);
      continue;
    }
    if (current) current.__END_AT = event.seq;
    open.set(event.meter, { meter: event.meter, ...values, __START_AT: event.seq, __END_AT: null });
    rows.push(open.get(event.meter));
  }
  return sorted(type === 2 ? rows : [...open.values()].map(({ meter, site, tariff }) => ({ meter, site, tariff })));
}

/** Snapshots are events too: each row is an update, and each absent key a delete. */
export function replaySnapshots(snapshots, rules) {
  const meters = [...new Set(snapshots.flat().map(({ meter }) => meter))];
  const events = snapshots.flatMap((rows, at) =>
    meters.map((meter) => {
      const row = rows.find((one) => one.meter === meter);
      return { meter, ...row, op: row ? 'U' : 'D', seq: at + 1 };
    }),
  );
  return replayEvents(events, rules);
}

export const sorted = (rows) => rows.toSorted((a, b) => a.meter - b.meter || a.__START_AT - b.__START_AT);
