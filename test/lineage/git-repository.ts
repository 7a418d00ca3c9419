import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { closeLater } from '../support/places';
import { tempFolder } from '../support/temp';

/** Writes files, and removes those whose content is null. */
export function writeFiles(files, folder = tempFolder()) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (content === null) rmSync(join(folder, path));
    else writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function gitRepository(folder = tempFolder()) {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null' };
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = (...args) => execFileSync('git', ['-C', folder, ...identity, ...args], { env, stdio: 'pipe' });
  git('init', '-q', '-b', 'main');
  const resolve = (ref) => git('rev-parse', '--verify', ref).toString().trim();
  const commit = (files, tag) => {
    writeFiles(files, folder);
    git('add', '-A');
    git('commit', '-qm', tag);
    git('tag', tag);
    return resolve('HEAD');
  };
  return { folder, git, resolve, commit };
}

/**
 * Serves a repository as GitHub Enterprise Server's REST API is documented to: commits, trees and blobs of
 * `acme/sql`. Answers that are pushed to `faults` are given first.
 */
export async function serveAsGitHub({ git, resolve }, { token = undefined, treeLimit = Infinity } = {}) {
  const requests = [];
  const faults = [];
  const tree = (sha, isRecursive) => {
    const lines = git('ls-tree', '-l', '-z', ...(isRecursive ? ['-r', '-t'] : []), sha).toString();
    const entries = [...lines.matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)/g)].map(([, mode, type, id, size, path]) => {
      return { path, mode, type, sha: id, size: type === 'blob' ? Number(size) : undefined };
    });
    const truncated = isRecursive && entries.length > treeLimit;
    return { sha, truncated, tree: truncated ? entries.slice(0, treeLimit) : entries };
  };
  const answer = ({ headers, url }) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const [, kind, id] = /^\/api\/v3\/repos\/acme\/sql\/(commits|git\/trees|git\/blobs)\/(.+)$/.exec(pathname) ?? [];
    if (!headers['user-agent']) return { status: 403 };
    if (headers.authorization && headers.authorization !== `Bearer ${token}`) return { status: 401 };
    if (!kind || (token && !headers.authorization)) return { status: 404 };
    if (kind === 'git/trees') return { body: tree(id, searchParams.has('recursive')) };
    if (kind === 'git/blobs') {
      const bytes = git('cat-file', 'blob', id);
      return { body: headers.accept.includes('raw') ? bytes : { content: bytes.toString('base64') } };
    }
    try {
      const sha = resolve(`${decodeURIComponent(id)}^{commit}`);
      return { body: { sha, commit: { tree: { sha: resolve(`${sha}^{tree}`) } } } };
    } catch {
      return { status: 422 };
    }
  };
  const server = createServer((request, response) => {
    requests.push(request.url);
    const { status = 200, headers = {}, body = { message: 'No' } } = faults.shift() ?? answer(request);
    response.writeHead(status, headers).end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  closeLater({ close: () => server.close().closeAllConnections() });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, faults };
}
