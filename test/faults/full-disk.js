// Loads with less and less of a disk in the way. Given two small, empty file systems, of which the first is TMPDIR:
//   node --expose-gc test/faults/full-disk.js SCRATCH TARGETS
const assert = require('node:assert/strict');
const { rmSync, statfsSync, writeFileSync } = require('node:fs');
const { basename, join } = require('node:path');
const { Driver } = require('./simulation/attempts');
const { files, full, upsert } = require('./simulation/copies');
const { dimension, flow } = require('./simulation/histories');
const { World } = require('./simulation/world');

const [scratch, targets] = process.argv.slice(2);
const to = (scenario, sink) => (world) => scenario(world, { sink });
const SCENARIOS = [to(full, 'delta'), to(full, 'oneCsv'), to(upsert, 'sqlite'), files, flow, dimension];

async function withFreeBlocks(disk, free, action) {
  // A removed SQLite file keeps its blocks until the driver's objects are collected, which must not happen in `action`.
  globalThis.gc();
  await new Promise(setImmediate);
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(join(disk, 'ballast'), Buffer.alloc(Math.max(0, bavail - free) * bsize));
  try {
    await action();
  } finally {
    rmSync(join(disk, 'ballast'));
  }
}

/** Returns how many attempts failed before there was room for one. */
async function squeeze(disk, define, seed) {
  const world = new World(seed);
  for (const name of ['lake', 'mart'])
    world.connections[name].path = join(targets, `${basename(world.folder)}_${name}`);
  const scenario = await define(world);
  const driver = new Driver(world, scenario);
  driver.startRun();
  await driver.drain();
  const [{ sink, columns }] = scenario.targets();
  const states = [await world.lines(sink, columns)];

  scenario.change();
  scenario.table?.put({ at: 99 });
  driver.startRun();
  for (let free = 0; driver.claimable().length > 0; free += Math.ceil((free + 1) / 3)) {
    const attempt = driver.attemptAt(driver.claimable()[0]);
    await withFreeBlocks(disk, free, () => driver.advance(attempt));
    if (!attempt.failure) continue;
    assert.equal(attempt.failure.code, 'DISK_FULL', attempt.failure.message);
    states.push(await world.lines(sink, columns));
  }
  await world.check(scenario);
  const whole = [states[0], await world.lines(sink, columns)].map(String);
  for (const state of states) assert.ok(whole.includes(String(state)), `A failure left the rows ${state}.`);
  await world.close();
  return states.length - 1;
}

async function main() {
  const failures = { scratch: [], targets: [] };
  for (const [name, disk] of Object.entries({ scratch, targets }))
    for (const [seed, define] of SCENARIOS.entries()) failures[name].push(await squeeze(disk, define, seed));
  console.log(JSON.stringify(failures));
}

void main();
