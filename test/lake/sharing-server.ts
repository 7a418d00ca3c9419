import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { closeLater } from '../support/places';
import { pathsIn } from './support';

export const TOKEN = 'token-for-tests';

/**
 * Shares the Delta table in `store` as share.schema.table, in the protocol's `parquet` or `delta` form, one file a page.
 * Raising `state.epoch` expires the URLs given so far; `state.end` replaces the last line of a query's reply.
 */
export async function startSharingServer(store, form) {
  const state = { epoch: 0, end: undefined, fileHeaders: [] };
  const signed = (path) => `${origin}/files/${path}?signature=${state.epoch}`;

  function lineOf({ add, remove, version }, isChange) {
    const file = add ?? remove;
    if (form === 'parquet') {
      const entry = {
        url: signed(file.path),
        id: `id-${file.path}`,
        size: file.size,
        partitionValues: file.partitionValues,
      };
      return { [isChange ? (add ? 'add' : 'remove') : 'file']: { ...entry, stats: file.stats, version } };
    }
    const deletionVector = file.deletionVector && {
      ...file.deletionVector,
      storageType: 'p',
      pathOrInlineDv: signed('vector'),
    };
    const deltaSingleAction = { [add ? 'add' : 'remove']: { ...file, path: signed(file.path), deletionVector } };
    return { file: { id: `id-${file.path}`, version, deltaSingleAction } };
  }

  async function answer(call, query) {
    const commits = (await pathsIn(store, '_delta_log/')).filter((path) => path.endsWith('.json'));
    const texts = await Promise.all(
      commits.map(async (path) =>
        String(await store.read(path))
          .trim()
          .split('\n'),
      ),
    );
    const version = query.version ?? query.endingVersion ?? commits.length - 1;
    const actions = texts
      .slice(0, version + 1)
      .flatMap((lines, at) => lines.map((line) => ({ ...JSON.parse(line), version: at })));
    const [{ protocol }, { metaData }] = ['protocol', 'metaData'].map((kind) =>
      actions.findLast((action) => action[kind]),
    );
    const head =
      form === 'parquet'
        ? [{ protocol: { minReaderVersion: 1 } }, { metaData }]
        : [{ protocol: { deltaProtocol: protocol } }, { metaData: { deltaMetadata: metaData } }];
    if (call !== 'query') return { version, lines: call === 'version' ? [] : head };
    const isChange = query.startingVersion !== undefined;
    const files = isChange
      ? actions.filter((action) => action.version >= query.startingVersion && (action.add ?? action.remove)?.dataChange)
      : actions.filter(({ add }) => add && !actions.some(({ remove }) => remove?.path === add.path));
    const page = Number(query.pageToken ?? 0);
    const end = { endStreamAction: { nextPageToken: page + 1 < files.length ? String(page + 1) : undefined } };
    const lines = [...head, ...files.slice(page, page + 1).map((file) => lineOf(file, isChange)), state.end ?? end];
    return { version: query.startingVersion ?? version, lines };
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    if (pathname.startsWith('/files/')) {
      state.fileHeaders.push(...Object.keys(request.headers));
      if (searchParams.get('signature') !== String(state.epoch)) return response.writeHead(403).end();
      return response.end(await store.read(decodeURIComponent(pathname.slice('/files/'.length))));
    }
    const call = /^\/api\/shares\/share\/schemas\/schema\/tables\/table\/(\w+)$/.exec(pathname)?.[1];
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return response.writeHead(401).end('{"message":"Bad token"}');
    if (!call) return response.writeHead(404).end('{"message":"No such table"}');
    const { version, lines } = await answer(call, request.method === 'POST' ? await json(request) : {});
    const capabilities = `responseformat=${form};includeendstreamaction=true`;
    response.writeHead(200, { 'delta-table-version': version, 'delta-sharing-capabilities': capabilities });
    response.end(lines.map((line) => JSON.stringify(line)).join('\n'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  closeLater({ close: () => server.close().closeAllConnections() });
  return { access: { endpoint: `${origin}/api/`, token: TOKEN }, state };
}
