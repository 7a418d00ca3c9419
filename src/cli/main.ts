import { CommanderError } from 'commander';
import { toFailure } from '../model/failure';
import { redact } from '../model/secrets';
import { EXIT } from './cli';
import { createProgram } from './program';

async function main(): Promise<number> {
  const program = createProgram();
  try {
    await program.parseAsync();
    return Number(process.exitCode ?? EXIT.ok);
  } catch (error) {
    const isUsage = error instanceof CommanderError;
    if (isUsage && error.exitCode === 0) return EXIT.ok;
    const { kind, code, message } = isUsage
      ? { kind: 'config', code: 'USAGE', message: error.message }
      : toFailure(error);
    if (!isUsage) process.stderr.write(`${redact(message)}\n`);
    if (program.opts().debug && error instanceof Error) process.stderr.write(`${redact(error.stack ?? '')}\n`);
    if (process.argv.includes('--json'))
      process.stdout.write(`${JSON.stringify({ error: { code, message: redact(message) } })}\n`);
    return kind === 'permanent' || kind === 'transient' ? EXIT.failed : EXIT.usage;
  }
}

const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write('', resolve));

// A reader such as `head` may close the pipe early, which is no failure of the command.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

void main().then(async (code) => {
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit(code);
});
