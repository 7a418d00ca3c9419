// Drives the loaders one attempt at a time, with no leases at all: any attempt may overlap any other. An attempt runs
// until it ends or stalls, and only then is the next move made, so a seed gives the same interleaving each time.
const assert = require('node:assert/strict');
const { join } = require('node:path');
const { checkRow } = require('../../../dist/src/app/inventory');
const { objectContext } = require('../../../dist/src/app/object-context');
const { withWorkspace } = require('../../../dist/src/duck/workspace');
const { kindOf } = require('../../../dist/src/loads/registry');
const { toFailure } = require('../../../dist/src/model/failure');
const { isoTime } = require('../../../dist/src/model/time');
const { afterOutcome } = require('../../../dist/src/runs/transitions');
const { ItemList } = require('../../../dist/src/state/items');
const { folderStore } = require('../../../dist/src/storage/folder-store');
const { disturb, FAULTS, gatedPool, gatedStore } = require('./gates');

const FATES = [...Object.keys(FAULTS), 'kill', 'kill', 'stall', 'stall', 'stall', 'stall', 'stall', 'stall'];
const MAX_CLEAN_ATTEMPTS = 20;

/** One try at one step of an item. Its fate strikes at its nth call, or its nth write. */
class Attempt {
  constructor(world, name, load) {
    Object.assign(this, { world, name, load });
  }

  /** Starts or resumes it. Resolves when it has ended or stalled. */
  advance(fate) {
    return new Promise((pause, fail) => {
      Object.assign(this, { fate, pause, fail });
      if (this.stall) this.stall.wake();
      else
        this.load(this).then(
          () => this.pause(),
          (error) => this.fail(error),
        );
      this.stall = undefined;
    });
  }

  gate = async (about, call) => {
    const { fate } = this;
    if (fate && !this.stall && (about.isWrite || !fate.onWrite) && fate.after-- === 0) {
      this.world.noteFault(fate.kind, `${this.name} at ${about.what}`);
      if (fate.kind in FAULTS) return disturb(fate.kind, about, call);
      if (fate.kind === 'kill') this.isDead = true;
      else this.beginStall();
    }
    while (this.stall) await this.stall.over;
    return this.isDead ? FAULTS.fail() : call();
  };

  beginStall() {
    const stall = (this.stall = {});
    stall.over = new Promise((wake) => (stall.wake = wake));
    this.pause();
  }
}

class Driver {
  /** The items of runs that have not ended. */
  open = [];
  stalled = [];
  runs = 0;
  attempts = 0;

  constructor(world, scenario) {
    const valued = Object.entries(world.connections).map(([name, value]) => [name, { value }]);
    const configuration = { options: { defaults: {} }, connections: Object.fromEntries(valued), pipelines: {} };
    const [{ id, ...definition }] = scenario.objects;
    const { spec, error } = checkRow({ id, position: 0, definition }, configuration);
    assert.equal(error, undefined);
    Object.assign(this, { world, scenario, configuration, spec });
  }

  startRun() {
    const run = { runId: `run${++this.runs}`, asOf: isoTime(Date.UTC(2026, 1, this.runs)) };
    const list = new ItemList((this.scenario.slices ?? [undefined]).map((slice) => ({ object: this.spec.id, slice })));
    this.open.push(...list.items.map((item) => ({ run, list, item })));
  }

  /** What a worker could claim: an open item, or first the parts that it is split into. */
  claimable() {
    this.open = this.open.filter(({ item }) => item.state.status !== 'succeeded');
    return this.open.flatMap((entry) => {
      const parts = entry.item.parts?.filter(({ state }) => state.status !== 'succeeded') ?? [];
      return parts.length > 0 ? parts.map((item) => ({ ...entry, item })) : entry;
    });
  }

  /** Claims an item, taking it from any attempt that has it. Only the latest claim's outcome is stored. */
  attemptAt({ run, list, item }) {
    const { key, state, partOf, parts, planned } = item;
    const claim = (item.etag = `#${++this.attempts}`);
    const token = `${run.runId}/${key}/${state.step}`;
    const { split } = (partOf?.item ?? item).state;
    const share = partOf ? { part: split.parts[partOf.index] } : { outputs: parts?.map((one) => one.state.output) };
    const step = { ...run, token, slice: planned.slice, split: split && { plan: split.plan, ...share } };

    return new Attempt(this.world, `${claim} ${token}`, async (attempt) => {
      const [outcome, error] = await this.load(step, attempt.gate).then(
        (loaded) => [loaded],
        (thrown) => [undefined, thrown],
      );
      const failure = error && toFailure(error);
      this.world.note(`${attempt.name}: ${failure?.code ?? `${outcome.kind} ${outcome.rows ?? ''}`}`);
      if (attempt.isDead || item.etag !== claim) return;
      if (outcome) list.absorb([{ key, value: afterOutcome(state, outcome, 0) }]);
      // Every fault here passes, so none may end an item for good.
      else if (failure.kind !== 'transient') throw error;
    });
  }

  async load(step, gate) {
    const { world, spec } = this;
    const files = gatedStore(folderStore(join(world.folder, 'app')), gate);
    const services = { pool: gatedPool(world.pool, gate), files, settings: {}, projectFolder: world.folder };
    const loader = await kindOf(spec).loader();
    const quiet = { progress: () => undefined, warn: () => undefined };
    return withWorkspace((work) =>
      loader.load({ ...objectContext(services, spec, this.configuration, work), ...step, ...quiet }),
    );
  }

  async advance(attempt, fate) {
    await attempt.advance(fate);
    if (attempt.stall) this.stalled.push(attempt);
  }

  wake(fate) {
    const [attempt] = this.stalled.splice(this.world.random.between(0, this.stalled.length - 1), 1);
    return this.advance(attempt, fate);
  }

  /** Ends the open runs with no more faults. */
  async drain() {
    for (let left = MAX_CLEAN_ATTEMPTS; this.claimable().length > 0; left--) {
      assert.ok(left > 0, 'The items did not end.');
      await this.advance(this.attemptAt(this.claimable()[0]));
    }
  }
}

function drawFate(random, odds) {
  if (!random.chance(odds)) return undefined;
  const onWrite = random.chance(0.6);
  // Early calls are the likeliest, since the shortest loads make only a few.
  return { kind: random.pick(FATES), onWrite, after: random.between(0, random.between(1, onWrite ? 7 : 24)) };
}

async function driveAttempts(world, scenario) {
  const { random } = world;
  const driver = new Driver(world, scenario);
  const isSplit = Boolean(driver.spec.load.split);
  for (let moves = random.between(4, 6) + (isSplit ? 4 : 0); moves > 0; moves--) {
    if (random.chance(0.6)) scenario.change();
    if (driver.stalled.length > 0 && random.chance(0.3)) await driver.wake(drawFate(random, 0.5));
    if (driver.claimable().length === 0 || (driver.open.length < 2 && random.chance(0.15))) driver.startRun();
    await driver.advance(driver.attemptAt(random.pick(driver.claimable())), drawFate(random, 0.8));
  }

  // Stalled attempts wake before the last run or after it, when they must change nothing.
  await driver.drain();
  while (driver.stalled.length > 0 && random.chance(0.3)) await driver.wake();
  driver.startRun();
  await driver.drain();
  while (driver.stalled.length > 0) await driver.wake();
}

module.exports = { driveAttempts };
