import { configError } from '../../model/failure';

const PAIR = /([A-Za-z][A-Za-z_ ]*?)\s*=\s*(?:'([^']*)'|"([^"]*)"|([^;]*))\s*(?:;\s*|$)/g;
const SPACED_PAIR = /([a-z_]+)\s*=\s*(?:'([^']*)'|"([^"]*)"|(\S*))/g;

const SYNONYMS: Record<string, string> = {
  server: 'host',
  datasource: 'host',
  dbname: 'database',
  initialcatalog: 'database',
  userid: 'user',
  username: 'user',
  uid: 'user',
  pwd: 'password',
};

export interface ServerAddress {
  host: string;
  port?: number;
  database?: string;
  user?: string;
  password?: string;
  /** The other keys, in lower case and without spaces. */
  rest: Record<string, string>;
}

/** Reads `host=db user=app`, or `Server=db;User Id=app` as the Azure portal gives it. No message repeats the text. */
export function parseKeywords(text: string, connection: string, example: string): ServerAddress {
  const isSpaced = !text.replace(/'[^']*'/g, '').includes(';');
  const pairs = [...text.matchAll(isSpaced ? SPACED_PAIR : PAIR)].map(([, spelt = '', single, double, bare = '']) => {
    const key = spelt.toLowerCase().replaceAll(' ', '');
    return [SYNONYMS[key] ?? key, single ?? double ?? bare.trim()] as const;
  });
  const { host, port, database, user, password, ...rest } = Object.fromEntries(pairs);
  if (!host || /^[\w+:-]+:\/\//.test(text)) {
    throw configError('CONNECTION_INVALID', `Connection "${connection}": write the connection string as ${example}.`);
  }
  return { host, port: port ? Number(port) : undefined, database, user, password, rest };
}
