import * as df from 'durable-functions';
import { ORCHESTRATORS } from '../orchestrators/contract';
import { middle } from '../orchestrators/middle';
import { top } from '../orchestrators/top';
import { worker } from '../orchestrators/worker';

df.app.orchestration(ORCHESTRATORS.top, top);
df.app.orchestration(ORCHESTRATORS.middle, middle);
df.app.orchestration(ORCHESTRATORS.worker, worker);
