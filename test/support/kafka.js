// librdkafka's mock broker, which kcat hosts. It creates a topic of four partitions when one is first named.
const { execFile, spawn } = require('node:child_process');
const { once } = require('node:events');
const { promisify } = require('node:util');
const { findProgram } = require('./tools');

const kcat = findProgram('kcat');

async function startKafka() {
  // The mock picks its own loopback port in place of -b, and lives as long as stdin is open.
  const mock = spawn(kcat, ['-P', '-b', '127.0.0.1:1', '-t', 'keepalive', '-X', 'test.mock.num.brokers=1']);
  const brokers = await new Promise((resolve, reject) => {
    let log = '';
    mock.stderr.on('data', (data) => {
      log += data;
      const address = /replaced with (127\.0\.0\.1:\d+)\s/.exec(log);
      if (address) resolve(address[1]);
    });
    mock.once('error', reject).once('exit', () => reject(new Error(`kcat ended before its broker listened: ${log}`)));
  });

  async function client(args, input = '') {
    const running = promisify(execFile)(kcat, ['-b', brokers, ...args], { maxBuffer: 2 ** 26 });
    running.child.stdin.end(input);
    return (await running).stdout;
  }

  return {
    brokers,
    /** Sends each line as a message. `args` are more of kcat's arguments. */
    send: (topic, lines, { partition = 0, args = [] } = {}) =>
      client(['-P', '-t', topic, '-p', String(partition), ...args], `${lines.join('\n')}\n`),
    /** Every message of a topic, in kcat's `format`. */
    async read(topic, format = '%s') {
      const output = await client([
        '-C',
        '-t',
        topic,
        '-e',
        '-q',
        '-Z',
        '-X',
        'fetch.wait.max.ms=10',
        '-f',
        `${format}\n`,
      ]);
      return output.split('\n').slice(0, -1);
    },
    async stop() {
      if (mock.kill('SIGKILL')) await once(mock, 'exit');
    },
  };
}

module.exports = { kcat, startKafka };
