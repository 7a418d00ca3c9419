import type { Route } from '../route';
import { lineageRoutes } from './lineage';
import { maintainRoutes } from './maintain';
import { objectRoutes } from './objects';
import { onboardRoutes } from './onboard';
import { projectRoutes } from './project';
import { runRoutes } from './runs';
import { serviceRoutes } from './service';

export const routes: readonly Route[] = [
  ...runRoutes,
  ...objectRoutes,
  ...projectRoutes,
  ...onboardRoutes,
  ...lineageRoutes,
  ...maintainRoutes,
  ...serviceRoutes,
];
