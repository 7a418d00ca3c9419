import { randomUUID } from 'node:crypto';
import { constants, realpathSync, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Readable } from 'node:stream';
import { codeOf } from '../model/failure';
import { cleanPath, fileMissing, joinPath, pathOutsideRoot, splitPrefix } from './paths';
import type { ByteRange, Store, StoredFile } from './store';

/** The files under a local folder, which is made on the first write. Symbolic links may not lead out of it. */
export function folderStore(root: string): Store {
  return new FolderStore(resolve(root), resolve(root));
}

const isMissing = (error: unknown) => ['ENOENT', 'ENOTDIR', 'EISDIR'].includes(codeOf(error) ?? '');

function ignoreMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
  return undefined;
}

/** Where a path leads, following the links in as much of it as exists. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
    return join(realPath(dirname(path)), basename(path));
  }
}

const storedFile = (path: string, stats: Stats): StoredFile => ({
  path,
  size: stats.size,
  modifiedAt: Math.floor(stats.mtimeMs),
});

class FolderStore implements Store {
  constructor(
    readonly location: string,
    private readonly boundary: string,
  ) {}

  within(folder: string): Store {
    return new FolderStore(join(this.location, cleanPath(folder, this.location)), this.boundary);
  }

  async *list(prefix = ''): AsyncGenerator<StoredFile> {
    const { folder, start } = splitPrefix(prefix, this.location);
    yield* this.walk(this.locate(folder), folder, start);
  }

  async stat(path: string): Promise<StoredFile | undefined> {
    const stats = await fs.stat(this.locate(path)).catch(ignoreMissing);
    return stats?.isFile() ? storedFile(cleanPath(path, this.location), stats) : undefined;
  }

  async read(path: string): Promise<Buffer | undefined> {
    return fs.readFile(this.locate(path)).catch(ignoreMissing);
  }

  async stream(path: string, range?: ByteRange): Promise<Readable> {
    return (await fs.open(await this.existing(path))).createReadStream(range && { ...range, end: range.end - 1 });
  }

  /** Links where it can, so the local file must only be read. */
  async download(path: string, localFile: string): Promise<void> {
    const file = await this.existing(path);
    await fs.rm(localFile, { force: true });
    await fs.link(file, localFile).catch(() => fs.copyFile(file, localFile, constants.COPYFILE_FICLONE));
  }

  async upload(localFile: string, path: string): Promise<void> {
    const target = await this.prepare(path);
    // A file with a second name came from `download`, and moving it would tie the copy to its original.
    if ((await fs.stat(localFile)).nlink === 1) {
      try {
        await fs.rename(localFile, target);
        return;
      } catch (error) {
        if (codeOf(error) !== 'EXDEV') throw error;
      }
    }
    await putInPlace(target, (temporary) => fs.copyFile(localFile, temporary), fs.rename);
  }

  async write(path: string, content: Buffer | string | Readable): Promise<void> {
    await putInPlace(await this.prepare(path), (temporary) => fs.writeFile(temporary, content), fs.rename);
  }

  async create(path: string, content: Buffer | string): Promise<boolean> {
    const target = await this.prepare(path);
    try {
      // A link fails where the target exists; a rename would replace it.
      await putInPlace(target, (temporary) => fs.writeFile(temporary, content), fs.link);
      return true;
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return false;
      throw error;
    }
  }

  async move(from: string, to: string): Promise<void> {
    await fs.rename(this.locate(from), await this.prepare(to)).catch(ignoreMissing);
  }

  async remove(path: string): Promise<void> {
    this.locate(path);
    await fs.unlink(join(this.location, cleanPath(path, this.location))).catch(ignoreMissing);
  }

  private locate(path: string): string {
    const real = realPath(join(this.location, cleanPath(path, this.location)));
    if (!this.holds(real)) throw pathOutsideRoot(path, this.boundary);
    return real;
  }

  private holds(real: string): boolean {
    const startsAt = (root: string) => join(real, sep).startsWith(join(root, sep));
    return startsAt(this.boundary) || startsAt(realPath(this.boundary));
  }

  private async existing(path: string): Promise<string> {
    const file = this.locate(path);
    if (!(await fs.stat(file).catch(ignoreMissing))?.isFile()) throw fileMissing(path, this.location);
    return file;
  }

  private async prepare(path: string): Promise<string> {
    const target = this.locate(path);
    await fs.mkdir(dirname(target), { recursive: true });
    return target;
  }

  /** Links to folders are not followed. A link to a file outside is listed, so that reading it fails aloud. */
  private async *walk(directory: string, folder: string, start: string): AsyncGenerator<StoredFile> {
    const entries = (await fs.readdir(directory, { withFileTypes: true }).catch(ignoreMissing)) ?? [];
    const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
    for (const name of names.filter((one) => one.startsWith(start)).sort()) {
      const file = join(directory, name);
      if (name.endsWith('/')) {
        yield* this.walk(file, joinPath(folder, name.slice(0, -1)), '');
        continue;
      }
      const own = await fs.lstat(file).catch(ignoreMissing);
      const stats = own?.isSymbolicLink() ? await fs.stat(file).catch(() => undefined) : own;
      if (!own || !stats?.isFile()) continue;
      yield storedFile(joinPath(folder, name), own === stats || this.holds(realPath(file)) ? stats : own);
    }
  }
}

/** Fills a hidden file beside `target`, then gives it the target's name in one step. */
async function putInPlace(
  target: string,
  fill: (temporary: string) => Promise<void>,
  name: (temporary: string, target: string) => Promise<void>,
): Promise<void> {
  const temporary = join(dirname(target), `.penstock-${randomUUID()}.tmp`);
  try {
    await fill(temporary);
    await name(temporary, target);
  } finally {
    await fs.unlink(temporary).catch(ignoreMissing);
  }
}
