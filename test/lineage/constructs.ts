/**
 * Statements with their model-labelled lineage: a name, the SQL, the edges as `target < source source` separated by
 * semicolons, and the codes of the problems, if any.
 */
export const CONSTRUCTS = {
  tsql: [
    ['a variable set with a qualified column', 'UPDATE x SET @v = x.run = @v + x.a FROM t x', 't.run < t.a'],
    ['a type of three words', 'CREATE VIEW v AS SELECT CAST(a AS national character varying(5)) a FROM t', 'v.a < t.a'],
    ['rows from a procedure', 'INSERT t (a) EXEC dbo.p 1 INSERT t (b) SELECT c FROM u', 't.b < u.c', 'DYNAMIC_SQL'],
    [
      'four-part and elided names',
      'CREATE VIEW v AS SELECT t.a, db..u.b, d.s.t.c FROM srv.d.s.t, db..u',
      'v.a < srv.d.s.t.a; v.b < db..u.b; v.c < srv.d.s.t.c',
    ],
    [
      'keywords as names',
      'CREATE VIEW v AS SELECT value, [key], date, limit, offset o, format window FROM Warehouse.x',
      'v.value < warehouse.x.value; v.key < warehouse.x.key; v.date < warehouse.x.date; v.limit < warehouse.x.limit; v.o < warehouse.x.offset; v.window < warehouse.x.format',
    ],
    [
      'a bracketed body',
      'CREATE VIEW v AS ((SELECT a FROM t) UNION ALL (SELECT b FROM u)) WITH CHECK OPTION',
      'v.a < t.a u.b',
    ],
    [
      'CTAS with options',
      "CREATE TABLE x WITH (DISTRIBUTION = HASH(a), CLUSTERED COLUMNSTORE INDEX) AS SELECT a FROM t OPTION (LABEL = 'x')",
      'x.a < t.a',
    ],
    [
      'hints and time travel',
      'SELECT t.a, h.b INTO #x FROM t (NOLOCK) INNER HASH JOIN u FOR SYSTEM_TIME AS OF @d h WITH (INDEX(i)) ON 1 = 1',
      '#x.a < t.a; #x.b < u.b',
    ],
    [
      'nested joins',
      'CREATE VIEW v AS SELECT u.a, w.b FROM t LEFT JOIN u JOIN (w JOIN z ON 1 = 1) ON 1 = 1 ON 2 = 2',
      'v.a < u.a; v.b < w.b',
    ],
    [
      'functions of a schema, and methods',
      "CREATE VIEW v AS SELECT dbo.f(a) a, x.value('.', 'int') b, t.g.STAsText() c, geography::Point(la, lo, 4326).Lat d, NEXT VALUE FOR s.q e FROM t",
      'v.a < t.a; v.b < t.x; v.c < t.g; v.d < t.la t.lo',
    ],
    [
      'OPENJSON',
      "CREATE VIEW v AS SELECT id, sku, k.[key] FROM t CROSS APPLY OPENJSON(t.doc) WITH (sku varchar(9) '$.s', more nvarchar(max) AS JSON) j OUTER APPLY OPENJSON(j.more) k",
      'v.id < t.id; v.sku < t.doc; v.key < t.doc',
    ],
    [
      'STRING_SPLIT',
      "CREATE VIEW v AS SELECT id, TRIM(value) tag FROM t CROSS APPLY STRING_SPLIT(tags, ',')",
      'v.id < t.id; v.tag < t.tags',
    ],
    [
      'XML nodes',
      "CREATE VIEW v AS SELECT n.r.value('.', 'int') a FROM t CROSS APPLY t.x.nodes('/a') n(r)",
      'v.a < t.x',
    ],
    [
      'FOR XML and FOR JSON',
      "CREATE VIEW v AS SELECT STUFF((SELECT ',' + u.n FROM u WHERE u.k = t.k FOR XML PATH(''), TYPE).value('.', 'varchar(max)'), 1, 1, '') a, (SELECT b, c FROM u FOR JSON PATH, ROOT('x')) j FROM t",
      'v.a < u.n; v.j < u.b u.c',
    ],
    [
      'ordered aggregates and frames',
      "CREATE VIEW v AS SELECT STRING_AGG(a, ',') WITHIN GROUP (ORDER BY b DESC) x, SUM(c) OVER (ORDER BY d ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) y FROM t GROUP BY ROLLUP (c, d)",
      'v.x < t.a t.b; v.y < t.c t.d',
    ],
    [
      'subqueries in conditions',
      'CREATE VIEW v AS SELECT CASE WHEN EXISTS (SELECT * FROM u WHERE u.k = t.k) THEN a END x, IIF(b IN (SELECT c FROM u), 1, 0) y FROM t',
      'v.x < t.a; v.y < t.b u.c',
    ],
    ['compound assignment', 'UPDATE TOP (5) t SET a += u.b, @n = @n + 1 FROM t JOIN u ON 1 = 1', 't.a < t.a u.b'],
    [
      'an UPDATE of a table that has an alias in FROM',
      'UPDATE s.t SET a = x.b + u.c FROM s.t x JOIN u ON 1 = 1',
      's.t.a < s.t.b u.c',
    ],
    [
      'an UPDATE whose target is not in FROM',
      'UPDATE t SET t.a = u.b, c = (SELECT MAX(d) FROM w) FROM u WHERE u.k = t.k',
      't.a < u.b; t.c < w.d',
    ],
    [
      'an UPDATE through a CTE',
      'WITH c AS (SELECT a AS x, ROW_NUMBER() OVER (ORDER BY b) n FROM t) UPDATE c SET x = n',
      't.a < t.b',
    ],
    [
      'MERGE',
      'MERGE t WITH (HOLDLOCK) AS x USING (SELECT a, b FROM u) s (k, n) ON x.k = s.k WHEN MATCHED AND x.n <> s.n THEN UPDATE SET n = s.n WHEN NOT MATCHED BY TARGET THEN INSERT (k) VALUES (k) WHEN NOT MATCHED BY SOURCE THEN UPDATE SET old = n OUTPUT $action, inserted.k, s.n INTO log (act, k, n);',
      't.n < u.b; t.k < u.a; t.old < t.n; log.k < t.k; log.n < u.b',
    ],
    [
      'an INSERT of what a MERGE changed',
      "INSERT d (k) SELECT k FROM (MERGE d USING s ON d.k = s.k WHEN MATCHED THEN UPDATE SET live = 0 OUTPUT $action act, s.k) c WHERE act = 'UPDATE'",
      'd.k < s.k',
    ],
    ['DELETE with OUTPUT', 'DELETE FROM t OUTPUT deleted.a INTO old (a) WHERE b = 1', 'old.a < t.a'],
    [
      'identity and computed columns',
      'CREATE TABLE t (id int IDENTITY(1, 1) PRIMARY KEY, a int DEFAULT 0, twice AS a * 2 PERSISTED, b int REFERENCES w (b) ON DELETE SET NULL, CONSTRAINT c UNIQUE (a)) ON [PRIMARY] INSERT t SELECT x, y FROM u',
      't.twice < t.a; t.a < u.x; t.b < u.y',
    ],
    [
      'a table variable',
      'DECLARE @t TABLE (a int) INSERT @t SELECT x FROM u SELECT * INTO w FROM @t',
      '@t.a < u.x; w.a < @t.a',
    ],
    [
      'a temporary table made twice',
      'SELECT a INTO #t FROM u DROP TABLE #t SELECT b INTO #t FROM u SELECT * INTO w FROM #t',
      '#t.a < u.a; #t.b < u.b; w.b < #t.b',
    ],
    [
      'ALTER TABLE',
      'CREATE TABLE dbo.t (a int, b int) ALTER TABLE t ADD c int NULL, d int ALTER TABLE t DROP COLUMN b, d SELECT * INTO w FROM t',
      'w.a < t.a; w.c < t.c',
    ],
    [
      'an inline function',
      'CREATE FUNCTION s.f (@k AS int) RETURNS TABLE AS RETURN (SELECT a FROM u WHERE k = @k)\nGO\nCREATE VIEW v AS SELECT f.* FROM t CROSS APPLY s.f(t.k) f',
      's.f.a < u.a; v.a < s.f.a',
    ],
    [
      'a function with a body',
      'CREATE FUNCTION s.f () RETURNS @r TABLE (a int) AS BEGIN INSERT @r SELECT x FROM u RETURN END',
      '@r.a < u.x; s.f.a < @r.a',
    ],
    [
      'a trigger',
      'CREATE TRIGGER g ON t AFTER INSERT, UPDATE AS IF UPDATE(a) INSERT log (a) SELECT i.a FROM inserted i',
      'log.a < t.a',
    ],
    [
      'control flow',
      'CREATE PROC p @a AS int = 1 WITH EXECUTE AS OWNER AS BEGIN TRAN WHILE @a < (SELECT MAX(a) FROM t) BEGIN again: IF @a = 1 UPDATE t SET a = b ELSE WITH c AS (SELECT d FROM t) INSERT u (d) SELECT d FROM c END GRANT SELECT, UPDATE ON t TO x UPDATE STATISTICS t EXEC q COMMIT',
      't.a < t.b; u.d < t.d',
    ],
    [
      'dynamic SQL',
      "EXEC (@sql)\nEXEC sys.sp_executesql N'INSERT t (a) SELECT b FROM u' INSERT t EXEC p",
      '',
      'DYNAMIC_SQL DYNAMIC_SQL DYNAMIC_SQL',
    ],
    [
      'a broken statement among good ones',
      'UPDATE t SET a = b UPDATE t SET = 1 UPDATE t SET c = d',
      't.a < t.b; t.c < t.d',
      'SYNTAX',
    ],
    ['a broken WITH', 'WITH c AS (SELECT FROM) INSERT t (a) SELECT a FROM c', '', 'SYNTAX'],
    [
      'a misspelt statement',
      'CRATE VIEW v AS SELECT a FROM t; CREATE VEIW w AS SELECT a FROM t; CREATE VIEW x AS SELEC a FROM t',
      '',
      'SYNTAX SYNTAX SYNTAX',
    ],
    [
      'an unclosed string',
      "SELECT a INTO w FROM t; SELECT 'x INTO z FROM t;\nSELECT b INTO y FROM t",
      'w.a < t.a; y.b < t.b',
      'SYNTAX',
    ],
    [
      'a column of either table',
      'CREATE VIEW v AS SELECT a, t.b FROM t JOIN u ON 1 = 1',
      'v.b < t.b',
      'AMBIGUOUS_COLUMN',
    ],
    [
      'a column that another statement writes',
      'CREATE VIEW v AS SELECT a FROM t JOIN u ON 1 = 1; INSERT u (a) VALUES (1)',
      'v.a < u.a',
    ],
    [
      'a column that a known table lacks',
      'CREATE TABLE t (a int); CREATE VIEW v AS SELECT a, b, x.c FROM t',
      'v.a < t.a',
      'UNKNOWN_COLUMN UNKNOWN_COLUMN',
    ],
    ['a star over an unknown table', 'CREATE VIEW v AS SELECT *, a + 1 AS b FROM t', 'v.b < t.a', 'UNKNOWN_COLUMNS'],
    ['a name through a star', 'CREATE VIEW v AS WITH c AS (SELECT * FROM t) SELECT a FROM c', 'v.a < t.a'],
    ['an INSERT into an unknown table', 'INSERT t SELECT a FROM u; INSERT t VALUES (1)', '', 'UNKNOWN_COLUMNS'],
    ['too few columns', 'INSERT t (a, b) SELECT a FROM u', '', 'COLUMN_COUNT'],
    ['a column without a name', 'SELECT a + 1 INTO t FROM u', '', 'UNNAMED_COLUMN'],
    ['OPENQUERY', "CREATE VIEW v AS SELECT a FROM OPENQUERY(far, 'x')", '', 'DYNAMIC_SQL'],
  ],
  spark: [
    [
      'the change feed of a table',
      "CREATE VIEW v AS SELECT * FROM table_changes('B.t', 2); CREATE TABLE b.t (a INT)",
      'v.a < b.t.a',
    ],
    ['a function that nothing defines', 'CREATE VIEW v AS SELECT a FROM sales_of(2026)', 'v.a < sales_of.a'],
    ['a table that a parameter names', 'CREATE VIEW v AS SELECT a FROM IDENTIFIER(:name)', '', 'DYNAMIC_SQL'],
    ['generators of constants', "CREATE VIEW v AS SELECT id, a FROM range(3), inline(array(named_struct('a', 1)))", ''],
    [
      'variables, which a known column hides',
      `DECLARE VARIABLE cutoff DATE; DECLARE OR REPLACE lo, hi INT; CREATE TABLE u (lo INT);
       CREATE VIEW v AS SELECT datediff(cutoff, d) + hi AS n, t.cutoff FROM t; CREATE VIEW w AS SELECT lo FROM u`,
      'v.n < t.d; v.cutoff < t.cutoff; w.lo < u.lo',
    ],
    [
      'an alias with the name of a column that is read before it',
      'CREATE VIEW v AS SELECT a AS old, b AS a, a + 1 AS next FROM t',
      'v.old < t.a; v.a < t.b; v.next < t.a',
    ],
    [
      'a stream with a watermark',
      'CREATE STREAMING TABLE v AS SELECT s.a FROM STREAM b.t WATERMARK ts DELAY OF INTERVAL 10 SECONDS AS s',
      'v.a < b.t.a',
    ],
    [
      'the fields of an array of structs',
      `CREATE TABLE t (xs ARRAY<STRUCT<p: INT, q: STRUCT<z: INT>>>); CREATE VIEW v AS SELECT inline(xs) FROM t;
       CREATE VIEW w AS SELECT x.* FROM t LATERAL VIEW explode(xs) e AS x`,
      'v.p < t.xs; v.q < t.xs; w.p < t.xs; w.q < t.xs',
    ],
    [
      'the fields that from_json names, through a view',
      `CREATE VIEW v AS SELECT from_json(body, 'a INT, b MAP<STRING, INT>') AS j FROM t; CREATE VIEW w AS SELECT j.* FROM v;
       CREATE VIEW x AS SELECT id, sku FROM t LATERAL VIEW inline(from_json(body, 'array<struct<sku:string>>')) i`,
      'v.j < t.body; w.a < v.j; w.b < v.j; x.id < t.id; x.sku < t.body',
    ],
    [
      "a field's own fields, which are not its struct's",
      'CREATE TABLE t (s STRUCT<a: STRUCT<b: INT>>); CREATE VIEW v AS SELECT s.* FROM (SELECT s.a AS s FROM t)',
      '',
      'UNKNOWN_COLUMNS',
    ],
    ['a WITH before CREATE', 'WITH c AS (SELECT a FROM t) CREATE TABLE v AS SELECT a FROM c', '', 'SYNTAX'],
    [
      'a time window',
      "CREATE VIEW v AS SELECT window.start, count(id) n FROM STREAM s.t GROUP BY window(at, '1 hour')",
      'v.start < s.t.at; v.n < s.t.id',
    ],
    [
      'VALUES with names',
      'CREATE VIEW v AS WITH c AS (VALUES (1, 2) AS z (a, b)) SELECT a + n AS x FROM c, t',
      'v.x < t.n',
    ],
    ['a column without an alias', 'CREATE TABLE v AS SELECT SUM(t.a)*1.5 FROM t', 'v.sum(a)*1_5 < t.a'],
    [
      'lambdas',
      'CREATE VIEW v AS SELECT transform(a, x -> x.p + b) c, aggregate(a, 0, (s, x) -> s + x, s -> s) d, exists(a, b -> b > 1) e FROM t',
      'v.c < t.a t.b; v.d < t.a; v.e < t.a',
    ],
    [
      'temporary views',
      'CREATE OR REPLACE TEMP VIEW s AS SELECT a, b FROM t; CACHE TABLE c AS SELECT * FROM s; CREATE TABLE w USING delta SELECT * FROM c',
      's.a < t.a; s.b < t.b; c.a < s.a; c.b < s.b; w.a < c.a; w.b < c.b',
    ],
    [
      'USING',
      'CREATE VIEW v AS SELECT k FROM t JOIN u USING (k); CREATE VIEW w AS SELECT k, t.k j FROM t RIGHT JOIN u USING (k)',
      'v.k < t.k; w.k < u.k; w.j < t.k',
    ],
    [
      'NATURAL JOIN',
      'CREATE TABLE t (a INT, k INT); CREATE TABLE u (k INT, b INT); CREATE VIEW v (x, y, z) AS SELECT * FROM t NATURAL JOIN u',
      'v.x < t.k; v.y < t.a; v.z < u.b',
    ],
    [
      'set operations',
      'CREATE VIEW v AS SELECT a FROM t INTERSECT SELECT b FROM u MINUS (SELECT c FROM w) ORDER BY 1 LIMIT 5',
      'v.a < t.a u.b w.c',
    ],
    [
      'generators',
      'CREATE VIEW v AS SELECT explode(m) AS (k, x), posexplode(a), stack(2, 1, b, 2, c) AS (n, y) FROM t',
      'v.k < t.m; v.x < t.m; v.pos < t.a; v.col < t.a; v.y < t.b t.c',
    ],
    [
      'lateral views and tables',
      "CREATE VIEW v AS SELECT id, x, c1, q.n FROM t LATERAL VIEW OUTER explode(a) AS x LATERAL VIEW json_tuple(t.j, 'a', 'b') z, LATERAL (SELECT t.b + 1 n) q; CREATE VIEW w AS SELECT i.f FROM t LATERAL VIEW inline(s) i",
      'v.id < t.id; v.x < t.a; v.c1 < t.j; v.n < t.b; w.f < t.s',
    ],
    [
      'units, types and literals',
      "CREATE VIEW v AS SELECT timestampadd(DAY, 1, a) a, datediff(day, b) b, extract(YEAR FROM c) c, d::decimal(9, 2) + 10L d, CAST(e AS array<struct<x:int>>), DATE '2026-01-01' + INTERVAL 1 DAY 2 HOURS f, j:a.b[0]::int g, !h h, trim(BOTH 'x' FROM i) i, current_date k FROM t",
      'v.a < t.a; v.b < t.day t.b; v.c < t.c; v.d < t.d; v.e < t.e; v.g < t.j; v.h < t.h; v.i < t.i',
    ],
    [
      'structs',
      "CREATE TABLE t (a INT, s STRUCT<x: INT, y: ARRAY<INT>>); CREATE VIEW v AS SELECT s.*, struct(a AS z) n, hash(*) h, from_json(a, 'x int').x j, count(*) FILTER (WHERE a > 0) c FROM t",
      'v.x < t.s; v.y < t.s; v.n < t.a; v.h < t.a t.s; v.j < t.a; v.c < t.a',
    ],
    [
      'MERGE with stars into a known table',
      'CREATE TABLE t (k INT, a INT); MERGE INTO t USING u s ON t.k = s.k WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *',
      't.k < u.k; t.a < u.a',
    ],
    [
      'MERGE with stars from a known source',
      'MERGE INTO t USING (SELECT k, b a FROM u) s ON 1 = 1 WHEN NOT MATCHED THEN INSERT *',
      't.k < u.k; t.a < u.b',
    ],
    [
      'MERGE with stars between unknown tables',
      'MERGE INTO t USING u ON 1 = 1 WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *',
      '',
      'UNKNOWN_COLUMNS',
    ],
    ['a field that is set', 'UPDATE s.t x SET x.addr.city = b, addr2.zip = c', 's.t.addr < s.t.b; s.t.addr2 < s.t.c'],
    [
      'dynamic partitions',
      'CREATE TABLE t (a INT) PARTITIONED BY (d DATE) STORED AS parquet; INSERT OVERWRITE t PARTITION (d) SELECT x, y FROM u',
      't.a < u.x; t.d < u.y',
    ],
    [
      'INSERT BY NAME, and TABLE',
      'CREATE TABLE u (b INT); CREATE TABLE w LIKE u; INSERT INTO t BY NAME SELECT x AS a FROM z; INSERT INTO w TABLE u',
      't.a < z.x; w.b < u.b',
    ],
    [
      'several INSERTs from one FROM',
      'FROM u INSERT INTO t (a) SELECT x WHERE y > 1 INSERT INTO w (b) SELECT y',
      't.a < u.x; w.b < u.y',
    ],
    ['a clone', 'CREATE TABLE u (a INT); CREATE TABLE t SHALLOW CLONE u VERSION AS OF 3', 't.a < u.a'],
    [
      'a pivot of two aggregates',
      "CREATE VIEW v AS SELECT * FROM (SELECT g, k, a, b FROM t) PIVOT (sum(a) s, max(b) AS m FOR k IN ('x'))",
      'v.g < t.g; v.x_s < t.a t.k; v.x_m < t.b t.k',
    ],
    [
      'UNPIVOT',
      'CREATE VIEW v AS SELECT id, n, x, y FROM t UNPIVOT INCLUDE NULLS ((x, y) FOR n IN ((a, b) AS p, (c, d) `q`))',
      'v.id < t.id; v.x < t.a t.c; v.y < t.b t.d',
    ],
    [
      'a recursive CTE',
      'CREATE VIEW v AS WITH RECURSIVE r (a, b, c) AS (SELECT x, 0, 0 FROM t UNION ALL SELECT 0, a, b FROM r) SELECT c FROM r',
      'v.c < t.x',
    ],
    [
      'aliases in one list',
      'CREATE VIEW v AS SELECT trim(a) a, upper(a) b FROM t; CREATE VIEW w AS SELECT c * 2 d, d + 1 e FROM (SELECT c FROM t)',
      'v.a < t.a; v.b < t.a; w.d < t.c; w.e < t.c',
    ],
    [
      'an alias that may hide a column',
      'CREATE VIEW v AS SELECT a AS b, b AS c FROM t',
      'v.b < t.a',
      'AMBIGUOUS_COLUMN',
    ],
    [
      'a path, a hint and QUALIFY',
      'CREATE VIEW v AS SELECT /*+ BROADCAST(d) */ a FROM delta.`Files/x` d TABLESAMPLE (1 PERCENT) QUALIFY rank() OVER (ORDER BY b) = 1 CLUSTER BY a',
      'v.a < delta.files/x.a',
    ],
    [
      'a placeholder',
      'CREATE VIEW v AS SELECT a + ${n} a FROM ${env}_raw.t WHERE d > :day',
      'v.a < ${env}_raw.t.a',
      'PLACEHOLDER',
    ],
    [
      'statements that only quote',
      'EXPLAIN INSERT INTO t (a) SELECT b FROM u; SHOW CREATE TABLE t; DELETE FROM t WHERE a = 1; VACUUM t',
      '',
    ],
    [
      'views that read each other',
      'CREATE VIEW v AS SELECT * FROM w; CREATE VIEW w AS SELECT * FROM v',
      '',
      'UNKNOWN_COLUMNS UNKNOWN_COLUMNS',
    ],
  ],
  duckdb: [
    ['a table named by text', "CREATE VIEW v AS SELECT a FROM query_table('b.t')", 'v.a < b.t.a'],
    [
      "another database's query",
      "CREATE VIEW v AS SELECT a FROM postgres_query('pg', 'SELECT 1 a')",
      '',
      'DYNAMIC_SQL',
    ],
    [
      "another database's tables, without its address",
      "CREATE VIEW v AS SELECT p.a, s.b FROM postgres_scan('host=h password=x', 'public', 't') p, sqlite_scan('x.db', 'u') s",
      'v.a < public.t.a; v.b < u.b',
    ],
    [
      'a literal with its zone',
      "CREATE VIEW v AS SELECT a - TIMESTAMP WITH TIME ZONE '2026-01-01' AS a FROM t",
      'v.a < t.a',
    ],
    [
      'a name that repeats',
      'CREATE TABLE v AS SELECT t.k, u.k, coalesce(t.j -> u.p) x FROM t, u',
      'v.k < t.k; v.k_1 < u.k; v.x < t.j u.p',
    ],
    [
      'FROM first',
      'CREATE TABLE t (a INT, b INT); CREATE TABLE v AS FROM t; CREATE VIEW w AS FROM t SELECT c: a + 1, WHERE b > 1',
      'v.a < t.a; v.b < t.b; w.c < t.a',
    ],
    [
      'stars',
      "CREATE TABLE t (a INT, b INT, c INT, d1 INT); CREATE VIEW v AS SELECT * EXCLUDE (a, d1) REPLACE (a + b AS b) RENAME (c AS z), t.* LIKE 'd%' FROM t",
      'v.b < t.a t.b; v.z < t.c; v.d1 < t.d1',
    ],
    [
      'a qualified EXCLUDE',
      'CREATE TABLE t (k INT); CREATE TABLE u (k INT, b INT); CREATE VIEW v AS SELECT * EXCLUDE (u.k) FROM t, u',
      'v.k < t.k; v.b < u.b',
    ],
    [
      'COLUMNS',
      `CREATE TABLE t (a1 INT, a2 INT, b INT); CREATE VIEW v AS SELECT max(COLUMNS('a(\\d)')) AS "m\\1", COLUMNS(['b']), coalesce(*COLUMNS('a.')) c FROM t`,
      'v.m1 < t.a1; v.m2 < t.a2; v.b < t.b; v.c < t.a1 t.a2',
    ],
    [
      'lambdas and JSON arrows',
      "CREATE VIEW v AS SELECT list_transform(l, x -> x + a) p, list_filter(l, lambda x: x > 1) q, [y * b FOR y IN l IF y > 0] r, coalesce(j -> 'k', j2 ->> '$.k') s, list_transform(l, x -> 1) u FROM t",
      'v.p < t.l t.a; v.q < t.l; v.r < t.l t.b; v.s < t.j t.j2; v.u < t.l',
    ],
    [
      'structs, lists and chains',
      "CREATE VIEW v AS SELECT {'k': a, m: b} s, struct_pack(k := c) p, MAP {d: 1} m, l[1:2] e, n.lower().trim() f, st.x g, a // 2 ** 3 h, list(a ORDER BY b) FILTER (c > 0) i, INTERVAL (a) DAY j FROM t",
      'v.s < t.a t.b; v.p < t.c; v.m < t.d; v.e < t.l; v.f < t.n; v.g < t.st; v.h < t.a; v.i < t.a t.b t.c; v.j < t.a',
    ],
    [
      'unnest',
      'CREATE VIEW v AS SELECT id, unnest(a) x, u.y, w FROM t, unnest(t.b) u(y), unnest(c) w',
      'v.id < t.id; v.x < t.a; v.y < t.b; v.w < t.c',
    ],
    [
      'files',
      "CREATE TABLE v AS SELECT f.a, p.b FROM 'in/a.csv' f POSITIONAL JOIN read_parquet('b.parquet', hive_partitioning = true) p",
      'v.a < in/a.csv.a; v.b < b.parquet.b',
    ],
    [
      'UNION BY NAME',
      'CREATE VIEW v AS SELECT a, b FROM t UNION ALL BY NAME SELECT b, c FROM u',
      'v.a < t.a; v.b < t.b u.b; v.c < u.c',
    ],
    [
      'a key that keeps its place',
      'CREATE TABLE t (a INT, k INT); CREATE TABLE u (k INT, b INT); CREATE VIEW v (x, y, z) AS FROM t ASOF LEFT JOIN u USING (k)',
      'v.x < t.a; v.y < t.k; v.z < u.b',
    ],
    [
      'PIVOT',
      "CREATE TABLE v AS PIVOT t ON k IN ('x', 2) USING sum(a) AS s GROUP BY g ORDER BY g",
      'v.g < t.g; v.x_s < t.a t.k; v.2_s < t.a t.k',
    ],
    [
      'a PIVOT that the data shapes',
      'CREATE TABLE v AS PIVOT t ON k USING sum(a) GROUP BY g',
      'v.g < t.g',
      'UNKNOWN_COLUMNS',
    ],
    [
      'UNPIVOT',
      'CREATE TABLE t (id INT, a INT, b INT); CREATE VIEW v AS UNPIVOT t ON COLUMNS(* EXCLUDE id) INTO NAME n VALUE x',
      'v.id < t.id; v.x < t.a t.b',
    ],
    [
      'an upsert',
      'INSERT OR IGNORE INTO t (k, n) SELECT a, b FROM u ON CONFLICT (k) DO UPDATE SET total = total + excluded.n RETURNING *',
      't.k < u.a; t.n < u.b; t.total < t.total u.b',
    ],
    ['UPDATE FROM', 'UPDATE t SET (a, b) = (u.x, t.c) FROM u WHERE u.k = t.k', 't.a < u.x; t.b < t.c'],
    [
      'MERGE',
      'CREATE TABLE t (k INT, a INT); MERGE INTO t USING (SELECT k, b FROM u) s USING (k) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT',
      't.k < u.k; t.a < u.b',
    ],
    [
      'macros',
      'CREATE MACRO inc(a) AS a + 1; CREATE MACRO m(n) AS TABLE SELECT a FROM t LIMIT n; CREATE VIEW v AS SELECT * FROM m(1)',
      'm.a < t.a; v.a < m.a',
    ],
    [
      'clauses that choose rows',
      "INSTALL x; CREATE VIEW v AS WITH c AS MATERIALIZED (FROM t) SELECT DISTINCT ON (b) a, FROM c SEMI JOIN u ON true WHERE a NOT ILIKE 'x' AND b ISNULL GROUP BY ALL USING SAMPLE 10% ORDER BY ALL LIMIT 1 OFFSET 2; COPY v TO 'v.csv' (HEADER)",
      'v.a < t.a',
    ],
    [
      'a renamed column',
      'CREATE TABLE t (a INT); ALTER TABLE t RENAME a TO b; ALTER TABLE t ADD COLUMN c DOUBLE PRECISION; CREATE VIEW v AS FROM t',
      'v.b < t.b; v.c < t.c',
    ],
  ],
};
