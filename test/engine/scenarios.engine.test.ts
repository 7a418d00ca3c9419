import { describeWithEngine } from './real-host';
import { startRealProject } from './real-project';
import { describeScenarios } from './support';

describeWithEngine("on Microsoft's engine", () => describeScenarios(startRealProject));
