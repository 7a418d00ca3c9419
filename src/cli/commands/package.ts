import { join } from 'node:path';
import type { Command } from 'commander';
import { plural } from '../../model/text';
import { action } from '../cli';

interface Options {
  output?: string;
  include?: string[];
  scheduler?: boolean;
}

export function addPackageCommand(program: Command): void {
  program
    .command('package')
    .description('build the zip that deploys the Function App')
    .option('--output <file>', 'where to write it; penstock.zip in the project by default')
    .option('--include <path...>', "files or folders of the project to ship too, such as users' modules")
    .option('--scheduler', 'use the Durable Task Scheduler as the backend; also PENSTOCK_SCHEDULER=true')
    .action(
      action(async (cli, options: Options) => {
        const projectFolder = cli.options.project;
        const { output = join(projectFolder, 'penstock.zip'), include = [] } = options;
        const scheduler = options.scheduler ?? process.env.PENSTOCK_SCHEDULER === 'true';
        const zip = await (await import('../deploy/package')).packageApp({ output, projectFolder, include, scheduler });
        cli.print(
          zip,
          ({ path, files, bytes }) => `Wrote ${path}: ${plural(files, 'file')}, ${Math.round(bytes / 2 ** 20)} MB.`,
        );
      }),
    );
}
