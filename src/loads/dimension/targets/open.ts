import { databaseOf } from '../../../connectors/database/place';
import type { Job } from '../job';
import type { Target } from './target';

export async function openTarget({ places, target, work }: Pick<Job, 'places' | 'target' | 'work'>): Promise<Target> {
  const database = databaseOf(await places.get(target.connection));
  if (database) return (await import('./database')).DatabaseTarget.open(database, target, work);
  return (await import('./delta')).openDeltaTarget(await places.store(target.connection), target, work);
}
