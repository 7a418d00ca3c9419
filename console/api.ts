import { useEffect, useState } from 'preact/hooks';
import { apiPath, NAME_PARAMETER } from '../src/model/api-path';

const KEY_ITEM = 'penstock.key';

export type Query = Record<string, string | number | undefined>;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The function key lasts as long as the tab, and travels only in a header. */
export const setKey = (key: string) => sessionStorage.setItem(KEY_ITEM, key);

export function queryString(query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length === 0
    ? ''
    : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString()}`;
}

export function apiUrl(segments: string[], query?: Query): string {
  const address = apiPath(segments);
  return `api/${address.path}${queryString({ ...address.query, ...query })}`;
}

export async function request<T>(url: string, method = 'GET', body?: object): Promise<T> {
  const key = sessionStorage.getItem(KEY_ITEM);
  const headers = {
    'content-type': 'application/json',
    'x-penstock-user': 'console',
    ...(key && { 'x-functions-key': key }),
  };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => undefined);
  if (!response) throw new ApiError(0, 'The app cannot be reached. If your sign-in has expired, reload the page.');
  const reply = (await response.json().catch(() => undefined)) as (T & { error?: { message?: string } }) | undefined;
  if (response.ok && reply) return reply;
  throw new ApiError(response.status, reply?.error?.message ?? `The app answered ${response.status}.`);
}

export const post = <T>(path: string[], body: object = {}) => request<T>(apiUrl(path), 'POST', body);

/** Makes every view read its data again. */
export const refreshAll = () => dispatchEvent(new Event('refresh'));

export interface Remote<T> {
  data?: T;
  error?: ApiError;
}

/** Loads data when `key` changes, and again after the milliseconds that `pollMs` gives for it, while the tab is shown. */
export function useRemote<T>(key: string, load: () => Promise<T>, pollMs?: (data: T) => number | undefined): Remote<T> {
  const [state, setState] = useState<Remote<T> & { key?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    let data: T | undefined;
    async function read(): Promise<void> {
      const turn = ++latest;
      clearTimeout(timer);
      const outcome = await load().then(
        (loaded) => ({ data: (data = loaded) }),
        (error: ApiError) => ({ data, error }),
      );
      if (turn !== latest) return;
      setState({ key, ...outcome });
      const wait = data && pollMs?.(data);
      if (wait && !document.hidden) timer = window.setTimeout(again, wait);
    }
    const again = () => void read();
    const onShown = () => pollMs && !document.hidden && again();
    again();
    addEventListener('refresh', again);
    document.addEventListener('visibilitychange', onShown);
    return () => {
      latest = -1;
      clearTimeout(timer);
      removeEventListener('refresh', again);
      document.removeEventListener('visibilitychange', onShown);
    };
  }, [key]);
  // While a filter or page of the same view loads, the last data stays, so that nothing jumps or loses the focus.
  return state.key !== undefined && viewOf(state.key) === viewOf(key) ? state : {};
}

/** What a key is about, without its filter or page. */
function viewOf(key: string): string {
  const [path, query] = key.split('?');
  return JSON.stringify([path, new URLSearchParams(query).get(NAME_PARAMETER)]);
}

export function useApi<T>(path: string[], query?: Query, pollMs?: (data: T) => number | undefined): Remote<T> {
  const url = apiUrl(path, query);
  return useRemote(url, () => request<T>(url), pollMs);
}
