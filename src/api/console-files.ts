import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ApiReply } from './serve';

/** The build puts the console in dist/console. This holds from the source and from dist/ alike. */
const FOLDER = join(__dirname, '../..', __filename.endsWith('.ts') ? 'dist/console' : 'console');

const FILES = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/main.js', { name: 'main.js', type: 'text/javascript' }],
  ['/main.css', { name: 'main.css', type: 'text/css' }],
  ['/icon.svg', { name: 'icon.svg', type: 'image/svg+xml' }],
]);

const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
].join('; ');

/** Serves the console's own files, which hold no data. */
export async function serveConsole(url: string): Promise<ApiReply> {
  const file = FILES.get(new URL(url).pathname);
  const headers = {
    'content-type': `${file?.type ?? 'text/plain'}; charset=utf-8`,
    'content-security-policy': POLICY,
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'same-origin',
    'cache-control': 'no-cache',
  };
  return file
    ? { status: 200, headers, body: await readFile(join(FOLDER, file.name), 'utf8') }
    : { status: 404, headers, body: 'Not found.' };
}
