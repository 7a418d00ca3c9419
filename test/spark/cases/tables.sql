-- t
SELECT * FROM VALUES
  (1, 'Hello World', '12.7', 7, 5000000000L, 2.5D, 12.35, DATE'2024-01-31', TIMESTAMP'2024-03-10 13:05:09.123456', true,
    array(3, 1, 3, 2), map('a', 1, 'b', 2), named_struct('x', 1, 'y', 'p'), '{"a":1,"b":{"c":[1,"two",{"d":null}]},"e":"x y"}'),
  (2, ' é,b,,c ', 'abc', -3, -1L, -0.00001D, -0.05, DATE'1969-12-28', TIMESTAMP'1969-12-31 23:59:59.5', false,
    array(NULL, 5), map('c', NULL), named_struct('x', NULL, 'y', 'q"'), 'not json'),
  (3, '', '0.5', 0, 0L, 0D, 0.00, DATE'2020-02-29', TIMESTAMP'2021-01-01 00:00:00', false,
    array(), map(), named_struct('x', 0, 'y', ''), '[1,2]'),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  AS t(id, s, n, i, l, f, m, d, ts, b, a, mp, st, j);
-- orders
SELECT * FROM VALUES (1, 10, 5.25, 'a'), (2, 10, 7.50, 'b'), (3, 20, NULL, 'a'), (4, NULL, 1.00, NULL), (5, 10, 7.50, 'b')
  AS t(id, customer, amount, tag);
-- customers
SELECT * FROM VALUES (10, 'Ten'), (20, 'Twenty'), (30, 'Thirty') AS t(customer, `full name`);
