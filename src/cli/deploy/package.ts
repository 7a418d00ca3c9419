import { createWriteStream, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { renameSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ZipFile } from 'yazl';
import { packageRoot } from '../../local/package-root';
import { configError, messageOf } from '../../model/failure';
import { layOutDependencies, readManifest, type Manifest } from './dependency-tree';
import { fetchWithNpm } from './fetch-package';

export interface PackageOptions {
  output: string;
  projectFolder: string;
  /** Files and folders of the project that the app reads. They keep their paths. */
  include?: string[];
  /** Configures the Durable Task Scheduler as the backend, in place of Azure Storage. */
  scheduler?: boolean;
}

/** A path in the zip, and the file or the content that goes there. */
type Entry = [path: string, source: string | Buffer];

const WORKSTATION_ONLY = /^dist\/(\.|src\/(cli|local)\/)/;
const NEVER_RUN = /\.(map|d\.[cm]?ts)$/;
const RESERVED = /^(dist|node_modules|host\.json|package\.json)(\/|$)/i;
const PRIVATE = /(^|\/)(\.|local\.settings\.json$)/;

/** A fixed time makes equal inputs give an equal zip. The lightest compression is thrice as quick, and nearly as small. */
const ENTRY_OPTIONS = { mtime: new Date(2020, 0, 1), mode: 0o100644, forceDosTimestamp: true, compressionLevel: 1 };

/** Builds the zip that Azure runs as it is: the compiled app and its dependencies, for x64 Linux. */
export async function packageApp(options: PackageOptions): Promise<{ path: string; files: number; bytes: number }> {
  const path = resolve(options.output);
  const included = (options.include ?? []).flatMap((name) => projectEntries(options.projectFolder, name));
  const scratch = mkdtempSync(join(tmpdir(), 'penstock-package-'));
  try {
    const manifest = appManifest();
    const dependencies = layOutDependencies(packageRoot, manifest, fetchWithNpm(scratch));
    const entries = new Map<string, Entry[1]>([
      ['package.json', json(manifest)],
      ['host.json', json(hostJson(options.scheduler))],
      ...codeEntries('dist', join(packageRoot, 'dist')).filter(([name]) => !WORKSTATION_ONLY.test(name)),
      ...[...dependencies].flatMap(([place, folder]) => codeEntries(place, folder)),
      ...included.filter(([, source]) => source !== path),
    ]);
    await writeZip(path, entries);
    return { path, files: entries.size, bytes: statSync(path).size };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function appManifest(): Manifest {
  const { name, version, main, dependencies } = readManifest(packageRoot);
  delete dependencies?.azurite;
  return { name, version, main, dependencies };
}

/** Azure's scale controller reads host.json itself, so an app setting could not make this choice. */
function hostJson(scheduler = false): unknown {
  const host = JSON.parse(readFileSync(join(packageRoot, 'host.json'), 'utf8')) as {
    extensions: { durableTask: { storageProvider: object } };
  };
  if (scheduler) {
    const connectionStringName = 'DURABLE_TASK_SCHEDULER_CONNECTION_STRING';
    host.extensions.durableTask.storageProvider = { type: 'azureManaged', connectionStringName };
  }
  return host;
}

const json = (value: unknown) => Buffer.from(`${JSON.stringify(value, null, 2)}\n`);

const codeEntries = (place: string, folder: string) =>
  entriesUnder(place, folder).filter(([name]) => !NEVER_RUN.test(name));

function entriesUnder(place: string, folder: string): Entry[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((child): Entry[] => {
    const entry: [string, string] = [`${place}/${child.name}`, join(folder, child.name)];
    if (child.isDirectory()) return child.name === 'node_modules' ? [] : entriesUnder(...entry);
    return child.isFile() ? [entry] : [];
  });
}

function projectEntries(projectFolder: string, name: string): Entry[] {
  const source = resolve(projectFolder, name);
  const place = relative(projectFolder, source).replaceAll(sep, '/');
  const refuse = (reason: string) => configError('INCLUDE_INVALID', `--include ${name}: ${reason}.`);
  if (place === '' || place.split('/')[0] === '..' || isAbsolute(place))
    throw refuse('name something inside the project');
  if (RESERVED.test(place)) throw refuse('the app itself uses that name');
  if (PRIVATE.test(place)) throw refuse('hidden files and local settings may hold secrets, and are never packaged');
  if (!existsSync(source)) throw refuse('there is no such file or folder');
  const entries: Entry[] = statSync(source).isDirectory() ? entriesUnder(place, source) : [[place, source]];
  return entries.filter(([path]) => !PRIVATE.test(path));
}

/** A failure leaves an earlier zip as it was. */
async function writeZip(path: string, entries: Iterable<Entry>): Promise<void> {
  const draft = `${path}.${process.pid}.partial`;
  const zip = new ZipFile();
  try {
    mkdirSync(dirname(path), { recursive: true });
    const written = pipeline(zip.outputStream, createWriteStream(draft));
    zip.on('error', (error) => zip.outputStream.emit('error', error));
    for (const [name, source] of entries) {
      if (typeof source === 'string') zip.addFile(source, name, ENTRY_OPTIONS);
      else zip.addBuffer(source, name, ENTRY_OPTIONS);
    }
    zip.end();
    await written;
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw configError('PACKAGE_NOT_WRITTEN', `${path} could not be written: ${messageOf(error)}`, error);
  }
}
