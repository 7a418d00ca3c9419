import { randomUUID } from 'node:crypto';
import { messageOf } from '../model/failure';
import { Execution } from './execution';
import type { TypedData } from './functions-core';
import { ActionType, activityInput, stateOfFailure, triggerText } from './protocol';
import type { CallAction, HistoryEvent, ReplayRequest, ReplayState } from './protocol';
import { resultJson, type Log } from './worker';

/** An orchestration instance, in the shape that the durable client reads. */
export interface InstanceStatus {
  name: string;
  instanceId: string;
  version: string;
  runtimeStatus: 'Running' | 'Completed' | 'Failed' | 'Terminated';
  input: unknown;
  output: unknown;
  customStatus: unknown;
  createdTime: string;
  lastUpdatedTime: string;
}

/** A finished execution: replaying `request` must give `state` again. */
export interface RecordedExecution {
  name: string;
  request: ReplayRequest;
  state: ReplayState;
}

export interface EngineOptions {
  invoke: (type: 'activityTrigger' | 'orchestrationTrigger', name: string, trigger: TypedData) => Promise<TypedData>;
  defaultVersion: string;
  log: Log;
  record?: (execution: RecordedExecution) => void;
}

type Start = Omit<CallAction, 'actionType'>;

/** Runs orchestrations with their history in memory, where Microsoft's engine keeps it in queues and tables. */
export class Engine {
  readonly instances = new Map<string, InstanceStatus>();
  readonly stats = { largestHistory: 0, executions: 0 };
  private readonly executions = new Map<InstanceStatus, Execution>();
  private readonly work = new Set<Promise<unknown>>();
  private stopped = false;

  constructor(private readonly options: EngineOptions) {}

  /** Resolves when the instance has ended, however it ends. */
  start({ functionName, instanceId, input, version }: Start, parentInstanceId?: string): Promise<InstanceStatus> {
    const now = new Date().toISOString();
    const instance: InstanceStatus = {
      name: functionName,
      instanceId: instanceId ?? randomUUID(),
      version: version ?? this.options.defaultVersion,
      runtimeStatus: 'Running',
      input: input ?? null,
      output: null,
      customStatus: null,
      createdTime: now,
      lastUpdatedTime: now,
    };
    this.instances.set(instance.instanceId, instance);
    const ended = this.run(instance, parentInstanceId).catch((error) => this.fail(instance, messageOf(error)));
    return this.track(ended.then(() => instance));
  }

  terminate(instance: InstanceStatus, reason: string): void {
    update(instance, { runtimeStatus: 'Terminated', output: reason });
    this.executions.get(instance)?.abandon();
  }

  async idle(): Promise<void> {
    while (this.work.size > 0) await Promise.allSettled(this.work);
  }

  stop(): void {
    this.stopped = true;
    for (const execution of this.executions.values()) execution.abandon();
  }

  private async run(instance: InstanceStatus, parentInstanceId?: string): Promise<void> {
    while (!this.stopped && instance.runtimeStatus === 'Running') {
      const state = await this.execute(instance, parentInstanceId);
      if (!state) return;
      if (state.error !== undefined) return this.fail(instance, state.error);
      const restart = state.actions[0].find((action) => action.actionType === ActionType.ContinueAsNew);
      if (restart) update(instance, { input: restart.input ?? null });
      else update(instance, { runtimeStatus: 'Completed', output: state.output ?? null });
    }
  }

  private async execute(instance: InstanceStatus, parentInstanceId?: string): Promise<ReplayState | undefined> {
    const { name, instanceId, input, version } = instance;
    const requestOf = (history: HistoryEvent[]) => ({ instanceId, parentInstanceId, input, history });
    const execution = new Execution({
      replay: (history) => this.replay(instance, requestOf(history)),
      callActivity: (call) => this.track(this.callActivity(call)),
      callOrchestrator: (call) => this.callOrchestrator(call, instanceId),
    });
    this.stats.executions++;
    this.executions.set(instance, execution);
    const state = await execution.run(name, version).finally(() => this.executions.delete(instance));
    if (state) this.options.record?.({ name, request: requestOf(execution.history), state });
    return state;
  }

  private async replay(instance: InstanceStatus, request: ReplayRequest): Promise<ReplayState> {
    this.stats.largestHistory = Math.max(this.stats.largestHistory, request.history.length);
    const state = await this.options
      .invoke('orchestrationTrigger', instance.name, { string: triggerText(request) })
      .then(
        (result) => JSON.parse(resultJson(result)) as ReplayState,
        (error) => stateOfFailure(messageOf(error)),
      );
    update(instance, { customStatus: state.customStatus ?? null });
    return state;
  }

  private async callActivity({ functionName, input }: CallAction): Promise<string> {
    try {
      return resultJson(await this.options.invoke('activityTrigger', functionName, { string: activityInput(input) }));
    } catch (error) {
      throw new Error(`Activity function '${functionName}' failed: ${messageOf(error)}`, { cause: error });
    }
  }

  private async callOrchestrator(call: CallAction, parentInstanceId: string): Promise<string> {
    const { runtimeStatus, output } = await this.start(call, parentInstanceId);
    if (runtimeStatus !== 'Completed') throw new Error(String(output));
    return JSON.stringify(output);
  }

  private fail(instance: InstanceStatus, reason: string): void {
    const output = `Orchestrator function '${instance.name}' failed: ${reason}`;
    update(instance, { runtimeStatus: 'Failed', output });
    this.options.log('error', output);
  }

  private track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.work.delete(work);
    this.work.add(work);
    work.then(forget, forget);
    return work;
  }
}

function update(instance: InstanceStatus, change: Partial<InstanceStatus>): void {
  Object.assign(instance, change, { lastUpdatedTime: new Date().toISOString() });
}
