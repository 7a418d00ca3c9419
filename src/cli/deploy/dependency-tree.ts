import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { configError } from '../../model/failure';

export interface Manifest {
  name: string;
  version: string;
  main?: string;
  os?: string[];
  cpu?: string[];
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** Gets a package that is not installed here, and returns its folder. */
export type FetchPackage = (name: string, version: string) => string;

/** Flex Consumption runs on x64 Linux with glibc. DuckDB and libsql name their binaries for it so. */
const AZURE_BINARY = /linux-x64(-gnu)?$/;

export const readManifest = (folder: string) =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;

/**
 * Lays out the installed packages that an app needs in Azure, as a map from `node_modules/...` to a folder on disk.
 * Each still finds the very copies that it finds here, however the package manager arranged them.
 */
export function layOutDependencies(root: string, app: Manifest, fetchPackage: FetchPackage): Map<string, string> {
  const layout = new Map<string, string>();
  const queue = [{ place: '.', folder: realpathSync(root), manifest: app }];
  for (const { place, folder, manifest } of queue) {
    for (const [name, source] of dependenciesOf(folder, manifest, fetchPackage)) {
      const visible = ancestors(place, (path) => posix.dirname(path))
        .map((parent) => layout.get(posix.join(parent, 'node_modules', name)))
        .find((candidate) => candidate !== undefined);
      if (visible === source) continue;
      const target = posix.join(visible === undefined ? '.' : place, 'node_modules', name);
      layout.set(target, source);
      queue.push({ place: target, folder: source, manifest: readManifest(source) });
    }
  }
  return layout;
}

function* dependenciesOf(folder: string, manifest: Manifest, fetchPackage: FetchPackage): Generator<[string, string]> {
  const { dependencies, optionalDependencies = {}, peerDependencies = {}, peerDependenciesMeta } = manifest;
  for (const [name, version] of Object.entries({ ...peerDependencies, ...dependencies, ...optionalDependencies })) {
    const required = dependencies?.[name] !== undefined && !(name in optionalDependencies);
    // An optional peer is someone else's to bring, and type declarations do not run.
    if ((!required && peerDependenciesMeta?.[name]?.optional) || name.startsWith('@types/')) continue;
    const source = findInstalled(name, folder);
    if (source) {
      if (required || runsInAzure(readManifest(source))) yield [name, source];
    } else if (AZURE_BINARY.test(name)) {
      yield [name, fetchPackage(name, version)];
    } else if (required) {
      throw configError('PACKAGE_MISSING', `${manifest.name} needs ${name}, which is not installed. Run npm install.`);
    }
  }
}

function findInstalled(name: string, from: string): string | undefined {
  const found = ancestors(from, dirname)
    .map((parent) => join(parent, 'node_modules', name))
    .find((candidate) => existsSync(join(candidate, 'package.json')));
  return found && realpathSync(found);
}

function runsInAzure({ name, os, cpu }: Manifest): boolean {
  return (os?.includes('linux') ?? true) && (cpu?.includes('x64') ?? true) && !name.endsWith('-musl');
}

function ancestors(path: string, parentOf: (path: string) => string): string[] {
  return parentOf(path) === path ? [path] : [path, ...ancestors(parentOf(path), parentOf)];
}
