// Interleavings that are too rare for a few seeds to meet. Prints what became of each.
const { Driver } = require('./simulation/attempts');
const { full, setAside } = require('./simulation/copies');
const { World } = require('./simulation/world');

/** A load of two parts, up to the step that commits them. */
async function withPartsLoaded(define, sink, play) {
  const world = new World(1);
  const scenario = define(world, { sink, isSplit: true });
  const driver = new Driver(world, scenario);
  const attempt = () => driver.attemptAt(driver.claimable()[0]);
  driver.startRun();
  do await driver.advance(attempt());
  while (driver.claimable()[0].item.partOf);
  await play(attempt, scenario);
  await driver.drain();
  driver.startRun();
  await driver.drain();
  await world.check(scenario);
  await world.close();
}

const SCHEDULES = {
  'a stale attempt commits, and tidies away the parts that its successor is about to read': () =>
    withPartsLoaded(full, 'delta', async (attempt) => {
      const stale = attempt();
      await stale.advance({ kind: 'stall', onWrite: true, after: 0 });
      const current = attempt();
      await current.advance({ kind: 'stall', after: 1 });
      await stale.advance();
      await current.advance();
    }),

  async 'rivals set different rows aside, and the first to read stalls at each of its writes'() {
    for (let after = 0; after < 8; after++) {
      await withPartsLoaded(setAside, 'delta', async (attempt, { table }) => {
        const [first, second] = [attempt(), attempt()];
        await first.advance({ kind: 'stall', onWrite: true, after });
        table.put({ at: Math.max(...table.rows().map(({ at }) => at)), isBad: true });
        await second.advance({ kind: 'stall', onWrite: true, after });
        for (const rival of [first, second]) if (rival.stall) await rival.advance();
      });
    }
  },

  async 'the commit of parts that set rows aside dies at each of its writes'() {
    for (const sink of ['delta', 'sqlite']) {
      for (let after = 0; after < 8; after++)
        await withPartsLoaded(setAside, sink, (attempt) => attempt().advance({ kind: 'kill', onWrite: true, after }));
    }
  },
};

async function main() {
  const outcomes = {};
  for (const [name, play] of Object.entries(SCHEDULES)) {
    outcomes[name] = await play().then(
      () => 'holds',
      (error) => error.message,
    );
  }
  console.log(JSON.stringify(outcomes));
  process.exit();
}

void main();
