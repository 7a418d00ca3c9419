import { SHOP, startProject } from '../support/project';

/** Validates objects that have not been applied, and gives each one's error code or warnings. */
async function validated(objects, connections = {}) {
  const project = await startProject(SHOP);
  project.sql('CREATE TABLE t AS SELECT 1 AS id');
  const written = { ...SHOP, connections: { ...SHOP.connections, ...connections }, objects };
  const validation = await project.api.post(['validate'], { project: written });
  const found = Object.fromEntries(
    validation.objects.map(({ object, error, warnings }) => [object, error ?? warnings]),
  );
  return { project, written, valid: validation.valid, found };
}
const copyOfT = (id, sink = undefined) => ({ id, source: { table: 't' }, sink });

it('shows every kind the objects that are being validated, before the first apply', async () => {
  const { found } = await validated([
    copyOfT('a'),
    { id: 'all', maintain: {} },
    { id: 'named', maintain: { objects: ['a'] } },
    { id: 'wrong', maintain: { objects: ['b'] } },
  ]);
  expect(found).toMatchObject({ a: [], all: [], named: [], wrong: { code: 'OBJECT_MISSING' } });
});
