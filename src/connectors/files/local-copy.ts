import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { fileBytes } from './bytes';
import { MEGABYTE, tooLarge } from './limits';
import type { FileInput } from './reader';

export const MAX_COPY_BYTES = 400 * MEGABYTE;

/** A file that can be read only from its end is copied to the scratch folder while `use` runs. */
export async function* withLocalCopy<T>(input: FileInput, use: (path: string) => AsyncIterable<T>): AsyncGenerator<T> {
  const { file, work } = input;
  const refuse = () => tooLarge(file.path, `it is over the limit of ${MAX_COPY_BYTES / MEGABYTE} MB. Split it.`);
  if (file.size > MAX_COPY_BYTES) throw refuse();
  async function* bounded() {
    let size = 0;
    for await (const chunk of fileBytes(input)) {
      size += chunk.length;
      if (size > MAX_COPY_BYTES) throw refuse();
      yield chunk;
    }
  }
  const path = work.file(input.format);
  try {
    await pipeline(bounded(), createWriteStream(path));
    yield* use(path);
  } finally {
    await rm(path, { force: true });
  }
}

/** The first item of a sequence, which is then ended. */
export async function firstOf<T>(items: AsyncIterable<T>): Promise<T | undefined> {
  for await (const item of items) return item;
  return undefined;
}
