import type { SliceGrid } from '../../src/model/slice-views';
import { useApi } from '../api';
import { hrefWith, type Place, setQuery } from '../router';
import { Card, Heading, Pager, Search } from '../ui/bits';
import { Empty, Loaded } from '../ui/states';
import { Pipelines } from './pipelines';
import { Grid, Legend } from './slice-grid';
import { SlicePanel } from './slice-panel';

const CELL_PIXELS = 22;

export function SlicesPage({ query }: Pick<Place, 'query'>) {
  const { from, to, search, after, object, at, until } = query;
  const columns = Math.max(12, Math.floor(Math.min(innerWidth - 300, 1050) / CELL_PIXELS));
  const grid = useApi<SliceGrid>(['slices'], { from, to, search, after, columns, limit: 30 }, () => 5000);
  const selection = object !== undefined && at !== undefined ? { object, from: at, to: until } : undefined;
  return (
    <>
      <Heading title="Slices">
        <Search label="Find an object" />
      </Heading>
      <Loaded from={grid}>
        {(data) => (
          <Card>
            {data.total === 0 ? (
              <Empty>
                {search
                  ? 'No sliced object matches.'
                  : 'No object has slices. Give one a `slices` key to load it window by window.'}
              </Empty>
            ) : (
              <>
                <div class="toolbar">
                  <Range {...data} />
                  <Legend />
                </div>
                <Grid grid={data} selection={selection} />
                <p class="muted hint">
                  Choose a cell to see what it waits for. Hold Shift to select a range. Arrow keys move.
                </p>
                <Pager next={data.next} />
              </>
            )}
          </Card>
        )}
      </Loaded>
      {selection && <SlicePanel key={JSON.stringify(selection)} selection={selection} />}
      <Pipelines />
    </>
  );
}

function Range({ from, to }: SliceGrid) {
  const [start, span] = [Date.parse(from), Date.parse(to) - Date.parse(from)];
  const timeAt = (spans: number) => new Date(start + spans * span).toISOString();
  const moved = (first: number, last: number) => hrefWith({ from: timeAt(first), to: timeAt(last) });
  const field = (name: 'from' | 'to', value: string) => (
    <input
      type="datetime-local"
      key={value}
      aria-label={name}
      defaultValue={value.slice(0, 16)}
      onChange={({ currentTarget }) => currentTarget.value && setQuery({ from, to, [name]: `${currentTarget.value}Z` })}
    />
  );
  return (
    <div class="row">
      {field('from', from)}
      {field('to', to)}
      <nav class="tabs" aria-label="Move in time">
        <a href={moved(-1, 0)}>Earlier</a>
        <a href={moved(1, 2)}>Later</a>
        <a href={moved(-1, 2)}>Wider</a>
        <a href={hrefWith({ from: undefined, to: undefined })}>Latest</a>
      </nav>
    </div>
  );
}
