CREATE TABLE t (id int PRIMARY KEY, name text NOT NULL DEFAULT 'x', n numeric(5,2), code varchar(3) UNIQUE)
SELECT * FROM t
SELECT name, count(*), sum(n) FROM t GROUP BY name
INSERT INTO t VALUES (1, 'a', 1.005, 'a'), (2, DEFAULT, NULL, NULL), (3, 'c', 3, NULL) RETURNING *, id + 1 AS next
INSERT INTO t VALUES (4, 'd', 1, 'd'), (1, 'again', 1, 'e')
INSERT INTO t VALUES (4, NULL, 1, 'd')
INSERT INTO t VALUES (4, 'd', 1000, 'd')
INSERT INTO t VALUES (4, 'd', 1, 'long')
INSERT INTO t VALUES (4, 'd', 1, 'ab    ') RETURNING code
INSERT INTO t DEFAULT VALUES
INSERT INTO t (name, id) SELECT name || '2', id + 10 FROM t ORDER BY id RETURNING id, name
INSERT INTO t (id) SELECT id FROM t WHERE false RETURNING id
INSERT INTO t (id, n) VALUES ((SELECT max(id) + 1 FROM t), (SELECT count(*) FROM t)), (50, (SELECT count(*) FROM t))
INSERT INTO t (id) WITH s AS (SELECT generate_series(60, 62) AS i) SELECT i FROM s
WITH s AS (SELECT 63 AS i) INSERT INTO t (id) SELECT i FROM s RETURNING (SELECT count(*) FROM t)
UPDATE t SET n = n + 1, name = upper(name) WHERE id < 4 RETURNING t.*
UPDATE t SET id = id + 100 WHERE id > 10
UPDATE t SET id = 2 WHERE id = 1
UPDATE t SET (name, n) = ('p', DEFAULT) WHERE id = 3 RETURNING t::text
UPDATE t SET (name, n) = (SELECT u.name, u.n FROM t u WHERE u.id = t.id - 1) WHERE id = 2 RETURNING *
UPDATE t SET n = (SELECT max(n) + 1 FROM t)
UPDATE t SET n = 1 / (id - 3)
UPDATE t SET name = name
UPDATE t AS x SET code = x.id WHERE id IN (2, 3) OR id = 111 RETURNING x.code
DELETE FROM t WHERE id > 150 RETURNING id
DELETE FROM t WHERE EXISTS (SELECT FROM t u WHERE u.id = t.id + 1 AND u.id > 100)
DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY id DESC LIMIT 1 FOR UPDATE) RETURNING id

-- FROM and USING write a row once, however many rows it joins.
CREATE TABLE s (id int, amount int)
INSERT INTO s VALUES (1, 5), (1, 5), (2, 7), (9, 9), (NULL, 0)
UPDATE t SET n = t.n + s.amount FROM s WHERE s.id = t.id RETURNING t.id, n, s.amount
UPDATE t SET name = v.name FROM (VALUES (1, 'one'), (3, 'three')) v (id, name) WHERE v.id = t.id RETURNING *
UPDATE t SET n = total FROM (SELECT id, sum(amount) AS total FROM s GROUP BY id) g LEFT JOIN s ON s.id = g.id + 1
  WHERE g.id = t.id
DELETE FROM t USING s WHERE s.id = t.id AND amount = 5 RETURNING *

-- ON CONFLICT
INSERT INTO t (id) VALUES (2), (5), (5) ON CONFLICT DO NOTHING RETURNING id
INSERT INTO t (id, n) VALUES (2, 1), (6, 1) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n RETURNING id, n
INSERT INTO t (id) VALUES (7), (7) ON CONFLICT (id) DO UPDATE SET n = 0
INSERT INTO t (id, n) VALUES (2, 0), (3, 99) ON CONFLICT (id) DO UPDATE SET n = excluded.n WHERE excluded.n > t.n
INSERT INTO t (id, code) VALUES (8, '2') ON CONFLICT (id) DO NOTHING
INSERT INTO t (id, code) VALUES (8, '2') ON CONFLICT ON CONSTRAINT t_code_key DO UPDATE SET id = excluded.id RETURNING *
INSERT INTO t AS x (id) VALUES (8) ON CONFLICT (id) DO UPDATE SET n = (SELECT count(*) FROM s WHERE s.id < x.id)
INSERT INTO t (id) VALUES (8) ON CONFLICT (id) DO UPDATE SET code = '3'
INSERT INTO t (id) VALUES (8) ON CONFLICT (name) DO NOTHING
INSERT INTO t (id) SELECT id FROM t ON CONFLICT (id) DO UPDATE SET name = excluded.name || t.id

-- Tables with no key, or no columns.
SELECT * FROM s
SELECT DISTINCT amount FROM s ORDER BY 1 DESC LIMIT 2
UPDATE s SET amount = amount + 1 WHERE id = 1
INSERT INTO s SELECT * FROM s
DELETE FROM s WHERE id IS NULL RETURNING *
INSERT INTO s VALUES (1, 2, 3)
CREATE TABLE nothing ()
SELECT count(*) FROM nothing
INSERT INTO nothing DEFAULT VALUES
INSERT INTO nothing SELECT FROM s
DELETE FROM nothing

-- Keys that are equal without being identical.
CREATE TABLE k (n numeric PRIMARY KEY, f float8 UNIQUE, c char(3), i interval UNIQUE, UNIQUE NULLS NOT DISTINCT (c))
SELECT * FROM k
SELECT n FROM k WHERE n = 1
INSERT INTO k VALUES (1.0, 0, 'a', '1 day'), (2, 'NaN', NULL, NULL)
INSERT INTO k VALUES (1.00, 1, 'b')
INSERT INTO k VALUES (3, '-0', 'b')
INSERT INTO k VALUES (3, 'NaN', 'b')
INSERT INTO k VALUES (3, 3, NULL)
INSERT INTO k VALUES (3, 3, 'a ')
INSERT INTO k VALUES (3, 3, 'b', '24 hours')
UPDATE k SET n = 1.000, f = '-0' WHERE n = 1

-- CHECK and generated columns.
CREATE TABLE g (a int CHECK (a > 0), b int, c int GENERATED ALWAYS AS (a * b) STORED UNIQUE, CHECK (c < 100))
SELECT * FROM g
INSERT INTO g VALUES (2, 3), (NULL, 1) RETURNING c
INSERT INTO g VALUES (0, 3)
INSERT INTO g VALUES (20, 30)
INSERT INTO g VALUES (3, 2)
INSERT INTO g VALUES (1, 1, 1)
INSERT INTO g VALUES (1, 1, DEFAULT)
UPDATE g SET c = 5
UPDATE g SET b = b + 10 RETURNING *
UPDATE g SET a = -a
INSERT INTO g VALUES (1, 11) ON CONFLICT (c) DO UPDATE SET b = excluded.c + 1 RETURNING *

-- COPY and TRUNCATE.
COPY g FROM STDIN
  5	5
  6	\N
COPY g (b, a) FROM STDIN (FORMAT csv, HEADER)
  b,a
  7,"7"
  ,8
COPY g FROM STDIN
  9	9
  9	x
COPY g FROM STDIN
  9	9	9
COPY g FROM STDIN
  9	9
  -1	1
COPY g (c) FROM STDIN
COPY g FROM STDIN
TRUNCATE g, s
INSERT INTO g VALUES (5, 5)
INSERT INTO g VALUES (1, 2); TRUNCATE g; INSERT INTO g VALUES (2, 1)
TRUNCATE missing
CREATE TABLE copied AS SELECT id, name, n * 2 AS twice FROM t
SELECT * FROM copied
INSERT INTO copied VALUES (1, 'a', 1.23456)
CREATE TABLE hollow (x, y) AS SELECT 1, 'a' WITH NO DATA
SELECT * FROM hollow
CREATE TABLE broken AS SELECT 1 / (id - 8) FROM t
SELECT * FROM broken
