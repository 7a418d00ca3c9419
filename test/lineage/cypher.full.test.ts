import { execFileSync } from 'node:child_process';
import { toCypher } from '../../src/lineage/export/cypher';
import { LineageGraph } from '../../src/lineage/graph';
import { resolveBlocks } from '../../src/lineage/resolve';

const sql = String.raw`CREATE VIEW g.v AS SELECT [a"'\u0022}); $rows //] + '\'
  + 'MATCH (n) DELETE n' AS x FROM s.t`;
const script = toCypher(new LineageGraph(resolveBlocks([{ sql, dialect: 'tsql', file: 'a.sql', line: 1 }])));

/** The linter is many times slower inside Jest's sandbox, so it gets a process of its own. */
function lint(...texts) {
  const program = `
    const { lintCypherQuery } = require('@neo4j-cypher/language-support');
    const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));
    console.log(JSON.stringify(texts.map((text) => lintCypherQuery(text, {}))));`;
  const results = JSON.parse(execFileSync(process.execPath, ['-e', program], { input: JSON.stringify(texts) }));
  return results.map((result) => (result.diagnostics ?? result).map(({ message }) => message));
}

it("exports Cypher that Neo4j's linter accepts, whatever the names hold", () => {
  const [exported, damaged] = lint(script, 'MERGE (a)-[r]->(b) SET c.x = 1');
  expect(exported).toEqual([]);
  expect(damaged).not.toEqual([]);
});

it('creates nothing but constraints outside a MERGE on a unique id', () => {
  const statements = script.replace(/"(?:[^"\\]|\\.)*"/g, '""');
  expect(statements.match(/\bCREATE \S+ \S+ IF NOT EXISTS/g)).toHaveLength(3);
  expect(statements.match(/\bCREATE\b/g)).toHaveLength(3);
  expect(statements.match(/MERGE \(n:.*/g)).toEqual(
    ['Database', 'Table', 'Column'].map((label) => `MERGE (n:\`${label}\` {id: row.id})`),
  );
});
