import type { SliceGrid, SliceGridRow } from '../../src/model/slice-views';
import { moment, plural } from '../format';
import { setQuery } from '../router';
import { ObjectLink } from '../ui/bits';

type Cell = SliceGridRow['cells'][number];

/** One slice, or with `to` a range of them. */
export interface Selection {
  object: string;
  from: string;
  to?: string;
}

const SIGNS = { Ready: '✓', stale: '↻', InProgress: '▸', Waiting: '…', Failed: '✕', Skipped: '–', upcoming: '·' };
const AXIS_MARKS = [0, 0.25, 0.5, 0.75, 1];

const lookOf = ({ state, substate, stale }: Cell) =>
  stale && state === 'Ready' ? 'stale' : substate === 'ScheduleTime' ? 'upcoming' : state;

export function Legend() {
  return (
    <ul class="row legend">
      {Object.entries(SIGNS).map(([look, sign]) => (
        <li>
          <span class={`cell is-${look.toLowerCase()}`}>{sign}</span> {look}
        </li>
      ))}
    </ul>
  );
}

export function Grid({ grid, selection }: { grid: SliceGrid; selection?: Selection }) {
  const [start, end] = [Date.parse(grid.from), Date.parse(grid.to)];
  const percent = (time: string) => 100 * Math.min(1, Math.max(0, (Date.parse(time) - start) / (end - start)));
  return (
    <div class="slice-grid" onKeyDown={moveFocus}>
      <span />
      <div class="axis">
        {AXIS_MARKS.map((share) => (
          <span>{moment(new Date(start + share * (end - start)).toISOString())}</span>
        ))}
      </div>
      {grid.objects.map((row) => {
        const own = selection?.object === row.object ? selection : undefined;
        const isSelected = (cell: Cell) =>
          own !== undefined &&
          cell.end > own.from &&
          (own.to === undefined ? cell.start <= own.from : cell.start < own.to);
        const tabStop = row.cells.find(isSelected) ?? row.cells[0];
        return (
          <>
            <div>
              <ObjectLink id={row.object} />
              <div class="muted">{row.schedule}</div>
            </div>
            <div class="cells" role="group" aria-label={row.object}>
              {row.cells.length === 0 && <span class="muted">{row.problem ?? 'No slices in this range.'}</span>}
              {row.cells.map((cell) => (
                <button
                  key={cell.start}
                  class={`cell is-${lookOf(cell).toLowerCase()}`}
                  style={{ left: `${percent(cell.start)}%`, width: `${percent(cell.end) - percent(cell.start)}%` }}
                  title={describe(cell)}
                  aria-label={describe(cell)}
                  aria-pressed={isSelected(cell)}
                  tabIndex={cell === tabStop ? 0 : -1}
                  onClick={({ shiftKey }) => select(row, cell, shiftKey ? row.cells.filter(isSelected) : [])}
                >
                  {SIGNS[lookOf(cell)]}
                </button>
              ))}
            </div>
          </>
        );
      })}
    </div>
  );
}

function describe({ start, count, state, substate, stale, counts }: Cell): string {
  if (count === 1) return `${moment(start)}: ${[state, substate, stale && 'stale'].filter(Boolean).join(', ')}`;
  return `${plural(count, 'slice')} from ${moment(start)}: ${Object.entries(counts)
    .map(([name, some]) => `${some} ${name}`)
    .join(', ')}`;
}

function select({ object }: SliceGridRow, cell: Cell, kept: Cell[]): void {
  const cells = [cell, ...kept];
  const [at, until] = [
    cells.map(({ start }) => start).sort()[0],
    cells
      .map(({ end }) => end)
      .sort()
      .at(-1),
  ];
  setQuery({ object, at, until: cell.count === 1 && kept.every((other) => other === cell) ? undefined : until });
}

/** Left and right move along a row, and with Shift widen the selection. Up and down move to the same time in another. */
function moveFocus(event: KeyboardEvent): void {
  const cell = event.target as HTMLElement;
  const sideways = { ArrowLeft: cell.previousElementSibling, ArrowRight: cell.nextElementSibling }[event.key];
  const rowStep = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!cell.matches('.cell') || (!sideways && !rowStep)) return;
  event.preventDefault();
  const rows = [...document.querySelectorAll('.cells')].filter((row) => row.querySelector('.cell'));
  const others = [
    ...(rows[rows.indexOf(cell.parentElement as Element) + (rowStep ?? 0)]?.querySelectorAll<HTMLElement>('.cell') ??
      []),
  ];
  const next =
    (sideways as HTMLElement | null) ??
    others.findLast((other) => other.offsetLeft <= cell.offsetLeft + 1) ??
    others[0];
  next?.focus();
  if (sideways && event.shiftKey) next?.dispatchEvent(new MouseEvent('click', { shiftKey: true }));
}
