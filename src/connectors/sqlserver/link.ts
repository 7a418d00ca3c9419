import { Readable } from 'node:stream';
import { Connection, type ConnectionConfiguration, Request, RequestError, TYPES } from 'tedious';
import { render, type Sql } from '../database/sql';
import type { WireColumn } from './wire-types';

/** What the driver decodes exactly. The dialect has the server turn everything else into text. */
export type Cell = string | number | boolean | null;

/** The reply is paused when about this many characters wait for the reader. */
const BUFFERED_CHARACTERS = 256 * 1024;
const LONGEST_SHORT_TEXT = 4000;

export interface BulkColumn {
  name: string;
  type: 'NVarChar' | 'VarBinary';
  length: number;
}
export type BulkRow = (string | Buffer | null)[];

/** A TDS connection that carries one statement at a time. */
export interface Link {
  /** Runs a statement in a scope of its own, so that no SET or #temp table outlives it. Returns the rows changed. */
  execute(statement: Sql): Promise<number>;
  /** Runs statements that change the session, as those of a transaction do. */
  control(text: string): Promise<void>;
  /** A result in groups of rows. The server is made to wait for the reader, and leaving early ends the link. */
  rows(statement: Sql): AsyncIterable<Cell[][]>;
  /** What the server says of a result's columns. */
  columns(statement: Sql): Promise<WireColumn[]>;
  /** Streams rows into a table by the bulk protocol. */
  bulk(table: string, columns: readonly BulkColumn[], rows: AsyncIterable<BulkRow>): Promise<void>;
  traffic(): number;
  isOpen(): boolean;
  close(): void;
}

export const withMarkers = (statement: Sql) => render(statement, (position) => `@_p${position}`);

export function openLink(config: ConnectionConfiguration): Promise<Link> {
  const connection = new Connection(config);
  const link = new TediousLink(connection);
  // The driver reports a failed login by its last message, without the number that says whether to try again.
  let refusal: RequestError | undefined;
  connection.once('errorMessage', ({ message, number }: { message: string; number: number }) => {
    refusal = Object.assign(new RequestError(message, 'ELOGIN'), { number });
  });
  return new Promise((resolve, reject) => {
    connection.connect((error) => {
      if (!error) return resolve(link);
      link.close();
      reject(refusal ?? error);
    });
  });
}

class TediousLink implements Link {
  private open = true;

  constructor(private readonly connection: Connection) {
    // The statement in progress fails by itself. Without a listener, the error would end the process.
    connection.on('error', () => (this.open = false));
    connection.on('end', () => (this.open = false));
  }

  execute(statement: Sql): Promise<number> {
    return new Promise((resolve, reject) => {
      let changed = 0;
      const request = requestFor(statement, (error) => (error ? reject(error) : resolve(changed)));
      // A trigger's counts come before that of the statement which fired it.
      request.on('doneInProc', (count) => (changed = count ?? changed));
      this.connection.execSql(request);
    });
  }

  control(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.connection.execSqlBatch(new Request(text, (error) => (error ? reject(error) : resolve())));
    });
  }

  async *rows(statement: Sql): AsyncGenerator<Cell[][]> {
    let waiting: Cell[][] = [];
    let characters = 0;
    let outcome: { error?: Error | null } | undefined;
    let wake: (() => void) | undefined;

    const request = requestFor(statement, (error) => {
      outcome = { error };
      wake?.();
    });
    request.on('row', (columns: { value: Cell | Buffer }[]) => {
      const row = columns.map(({ value }) => (Buffer.isBuffer(value) ? value.toString('hex') : value));
      for (const cell of row) characters += typeof cell === 'string' ? cell.length + 4 : 8;
      waiting.push(row);
      if (characters < BUFFERED_CHARACTERS) return;
      request.pause();
      wake?.();
    });
    this.connection.execSql(request);

    try {
      do {
        if (!outcome && characters < BUFFERED_CHARACTERS) await new Promise<void>((resolve) => (wake = resolve));
        if (outcome?.error) throw outcome.error;
        const group = waiting;
        [waiting, characters] = [[], 0];
        request.resume();
        yield group;
      } while (!outcome || outcome.error || waiting.length > 0);
    } finally {
      if (!outcome) this.close();
    }
  }

  columns(statement: Sql): Promise<WireColumn[]> {
    return new Promise((resolve, reject) => {
      let columns: WireColumn[] = [];
      const request = requestFor(statement, (error) => (error ? reject(error) : resolve(columns)));
      request.on('columnMetadata', (described) => (columns = Object.values(described)));
      this.connection.execSql(request);
    });
  }

  bulk(table: string, columns: readonly BulkColumn[], rows: AsyncIterable<BulkRow>): Promise<void> {
    return new Promise((resolve, reject) => {
      const load = this.connection.newBulkLoad(table, { lockTable: true }, (error) =>
        error ? reject(error) : resolve(),
      );
      for (const { name, type, length } of columns) load.addColumn(name, TYPES[type], { length, nullable: true });
      // The driver would cancel the load, and might report the server's answer to that instead of the cause.
      const stop = (error: Error) => {
        reject(error);
        this.close();
      };
      this.connection.execBulkLoad(load, Readable.from(rows).on('error', stop));
    });
  }

  traffic(): number {
    const { socket } = this.connection;
    return socket ? socket.bytesRead + socket.bytesWritten - socket.writableLength : 0;
  }

  isOpen(): boolean {
    return this.open;
  }

  close(): void {
    this.open = false;
    this.connection.close();
  }
}

function requestFor(statement: Sql, done: (error?: Error | null) => void): Request {
  const { text, values } = withMarkers(statement);
  const request = new Request(text, done);
  values.forEach((value, at) => {
    // Two declared lengths, so that the server reuses its plans.
    const length = (value?.length ?? 0) > LONGEST_SHORT_TEXT ? Infinity : LONGEST_SHORT_TEXT;
    request.addParameter(`_p${at + 1}`, TYPES.NVarChar, value, { length });
  });
  return request;
}
