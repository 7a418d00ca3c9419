import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { moment, relative } from '../format';
import { currentPlace, href, hrefWith, setQuery } from '../router';

const TYPING_PAUSE_MS = 250;

/** A status in words, so that colour is never the only sign. */
export function Status({ is, children }: { is: string; children?: ComponentChildren }) {
  return <span class={`status is-${is.toLowerCase()}`}>{children ?? is}</span>;
}

export function When({ at, otherwise = '' }: { at?: string; otherwise?: string }) {
  if (at === undefined) return <span class="muted">{otherwise}</span>;
  return (
    <time dateTime={at} title={`${moment(at)} UTC`}>
      {relative(at)}
    </time>
  );
}

export const ObjectLink = ({ id }: { id: string }) => <a href={href(['objects', id])}>{id}</a>;

export const RunLink = ({ id }: { id: string }) => (
  <a class="mono" href={href(['runs', id])}>
    {id}
  </a>
);

export function Heading({ title, children }: { title: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="heading">
      <h1>{title}</h1>
      <div class="row">{children}</div>
    </div>
  );
}

export function Card({ title, children }: { title?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card">
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}

export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  const given = Object.entries(facts).filter(([, value]) => value !== undefined && value !== '');
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A title that starts with # heads a column of numbers. */
export function Table({ titles, children }: { titles: ComponentChildren[]; children: ComponentChildren }) {
  const isNumeric = (title: ComponentChildren): title is string => typeof title === 'string' && title.startsWith('#');
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {titles.map((title) => (isNumeric(title) ? <th class="number">{title.slice(1)}</th> : <th>{title}</th>))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** A text box that keeps the URL's `search` up to date. */
export function Search({ label }: { label: string }) {
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  function onInput({ target }: Event): void {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(
      () => setQuery({ search: (target as HTMLInputElement).value, after: undefined }),
      TYPING_PAUSE_MS,
    );
  }
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      defaultValue={currentPlace().query.search}
      onInput={onInput}
    />
  );
}

export function Pager({ next }: { next?: string }) {
  const isFirst = currentPlace().query.after === undefined;
  if (isFirst && next === undefined) return null;
  return (
    <nav class="row pager" aria-label="Pages">
      {!isFirst && <a href={hrefWith({ after: undefined })}>First page</a>}
      {next !== undefined && <a href={hrefWith({ after: next })}>Next page</a>}
    </nav>
  );
}
