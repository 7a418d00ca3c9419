import type { ComponentChild, ComponentChildren } from 'preact';
import { refreshAll, type Remote, setKey } from '../api';

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

/** Shows remote data, or that it is loading or could not be. Data that was loaded stays when a refresh fails. */
export function Loaded<T>({
  from: { data, error },
  children,
}: {
  from: Remote<T>;
  children: (data: T) => ComponentChild;
}) {
  if (error?.status === 401) return <KeyForm />;
  return (
    <>
      {error && (
        <p class="problem" role="alert">
          {error.message} <button onClick={refreshAll}>Try again</button>
        </p>
      )}
      {data !== undefined
        ? children(data)
        : !error && (
            <p class="empty" role="status">
              Loading…
            </p>
          )}
    </>
  );
}

function KeyForm() {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    setKey(new FormData(event.target as HTMLFormElement).get('key') as string);
    refreshAll();
  }
  return (
    <form class="card key-form" onSubmit={submit}>
      <h2>This app needs a function key</h2>
      <p class="muted">Find it under App keys in the Azure portal. It is kept until you close this tab.</p>
      <div class="row">
        <input name="key" type="password" aria-label="Function key" autocomplete="off" required />
        <button class="primary">Open</button>
      </div>
    </form>
  );
}
