// The real orchestrators over activities that follow a script, so that a few seconds take them down every branch.
const { app } = require('@azure/functions');
const df = require('durable-functions');
const { ORCHESTRATORS } = require('../../dist/orchestrators/contract');
require('../../dist/functions/orchestrations');

const STOP = { code: 'SCRIPTED', message: 'The script stops here.' };
const MORE = { done: false, waitMs: 0 };
const DONE = { done: true, waitMs: 0 };
const FAIL = new Error('The script fails here.');

/** By run: each activity's answers in turn. A lane that has none is done at once. */
const SCRIPTS = {
  whole: {
    readControlPage: [{ next: 'at:k' }, FAIL, {}],
    freezePlan: [{ workersByPage: [2, 0, 1] }],
    'load 0.0': [{ done: false, waitMs: 1000 }, FAIL, ...Array(8).fill(MORE), DONE],
  },
  unreadable: { readControlPage: [{ stop: STOP }] },
  unplannable: { readControlPage: [{}], freezePlan: [{ stop: STOP }] },
};

function answer(runId, name, otherwise) {
  const next = SCRIPTS[runId][name]?.shift() ?? otherwise;
  if (next === FAIL) throw FAIL;
  return next;
}

for (const name of ['readControlPage', 'freezePlan', 'finishRun']) {
  df.app.activity(name, { handler: ({ runId }) => answer(runId, name, {}) });
}
df.app.activity('load', { handler: ({ runId, page, lane }) => answer(runId, `load ${page}.${lane}`, DONE) });

app.timer('start', {
  schedule: '0 0 0 1 1 *',
  extraInputs: [df.input.durableClient()],
  async handler(_timer, context) {
    for (const runId of Object.keys(SCRIPTS)) {
      await df.getClient(context).startNew(ORCHESTRATORS.top, { instanceId: runId, input: { runId } });
    }
  },
});
