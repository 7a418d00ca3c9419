import { decodeText } from '../../model/text';
import { UnreadableFile } from './cell';

/** A scanned file's text, with plain line breaks. */
export function decodeFile(bytes: Buffer): string {
  const decoded = decodeText(bytes);
  if (decoded.includes('\0')) throw new UnreadableFile('It is not a text file.');
  if (decoded.startsWith('version https://git-lfs')) throw new UnreadableFile('Git LFS holds its content.');
  return decoded.replace(/\r\n?/g, '\n');
}
