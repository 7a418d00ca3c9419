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
  await play(attempt);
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

  async 'the commit of parts that set rows aside dies at each of its writes'() {
    for (const sink of ['delta', 'sqlite']) {
      for (let after = 0; after < 6; after++)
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
