import type { Store } from '../../storage/store';
import { isWantedFile } from '../scan';
import { openFolder, openStore } from './folder';
import { openGit } from './git';
import { type GitHubSource, openGitHub } from './github';
import type { Tree } from './tree';

/** Where SQL is kept. `path` is on this machine, or else inside the GitHub repository. */
export type SqlSource =
  | { path: string; ref?: string }
  | { path?: string; ref?: string; github: Omit<GitHubSource, 'path' | 'ref'> }
  | { path?: string; store: Store };

export function openTree(source: SqlSource): Promise<Tree> {
  if ('store' in source) return openStore(source.store, source.path);
  if ('github' in source) return openGitHub({ ...source.github, path: source.path, ref: source.ref });
  return source.ref === undefined ? openFolder(source.path, isWantedFile) : openGit(source.path, source.ref);
}
