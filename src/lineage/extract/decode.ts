import { isUtf8 } from 'node:buffer';
import { UnreadableFile } from './cell';

/** A file's text with plain line breaks. SQL Server's tools also save as UTF-16 and as Windows-1252. */
export async function decodeText(bytes: Buffer): Promise<string> {
  const encoding = encodingOf(bytes);
  const decoded = encoding === 'utf8' ? bytes.toString() : (await import('iconv-lite')).decode(bytes, encoding);
  if (decoded.includes('\0')) throw new UnreadableFile('It is not a text file.');
  if (decoded.startsWith('version https://git-lfs')) throw new UnreadableFile('Git LFS holds its content.');
  return decoded.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

function encodingOf(bytes: Buffer): 'utf8' | 'utf16le' | 'utf16be' | 'win1252' {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf16be';
  return isUtf8(bytes) ? 'utf8' : 'win1252';
}
