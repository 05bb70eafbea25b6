-- Schemas and search_path.
CREATE SCHEMA app
CREATE SCHEMA app
CREATE TABLE t (id serial, origin text DEFAULT 'public')
CREATE TABLE app.t (id serial, origin text DEFAULT 'app')
CREATE TABLE missing.t ()
SELECT * FROM t
SELECT current_schema()
INSERT INTO t DEFAULT VALUES
SET search_path = app, public
INSERT INTO t DEFAULT VALUES
INSERT INTO public.t DEFAULT VALUES
SHOW search_path
CREATE TABLE u AS SELECT * FROM public.t
CREATE VIEW v AS SELECT * FROM t
RESET search_path
SELECT * FROM app.v
SELECT * FROM u
ALTER TABLE app.u SET SCHEMA public
SET search_path = ''
CREATE TABLE nowhere ()
SET search_path = missing, "App", app
SHOW search_path
SELECT * FROM t
CREATE SCHEMA "App"; ALTER TABLE app.t SET SCHEMA "App"
INSERT INTO t DEFAULT VALUES
SELECT set_config('search_path', 'public', false)
DROP SCHEMA "App"
DROP SCHEMA "App" CASCADE
DROP TABLE t, u

-- Enums.
CREATE TYPE mood AS ENUM ('sad', 'happy')
CREATE TABLE t (id int PRIMARY KEY, m mood DEFAULT 'happy' CHECK (m >= 'sad'), ms mood[])
CREATE INDEX ON t (m)
SELECT id, m, m::text, ms FROM t ORDER BY t.m, id
SELECT min(m), max(m), count(*) FILTER (WHERE m > 'sad') FROM t
INSERT INTO t VALUES (1, 'happy', '{sad,happy}'), (2, 'sad', NULL)
INSERT INTO t VALUES (3, 'ok')
ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy'
ALTER TYPE mood ADD VALUE 'ok'
ALTER TYPE mood ADD VALUE 'low' BEFORE 'sad'
INSERT INTO t VALUES (3, 'ok')
INSERT INTO t VALUES (4, 'low')
ALTER TYPE mood RENAME VALUE 'happy' TO 'glad'
INSERT INTO t VALUES (4)
BEGIN; ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'; SELECT m FROM t; ROLLBACK
ALTER TYPE mood RENAME TO feeling
DROP TYPE feeling
ALTER TABLE t ADD word text DEFAULT 'ok'
ALTER TABLE t ALTER word DROP DEFAULT, ALTER word TYPE feeling USING word::feeling
SELECT * FROM t
DROP TYPE feeling CASCADE
DROP TABLE t

-- A query can depend on labels without reading a table that has them.
CREATE TYPE mood AS ENUM ('sad', 'happy')
CREATE TABLE t (word text)
INSERT INTO t VALUES ('sad'), ('ok')
SELECT word::mood FROM t
SELECT word::mood::text FROM t WHERE word = 'sad'
ALTER TYPE mood ADD VALUE 'ok'
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'
ALTER TYPE mood RENAME VALUE 'happy' TO 'sad'
DROP TABLE t

-- What is planned in a transaction that is rolled back does not serve the objects that get the same IDs.
BEGIN; CREATE TABLE t (a text PRIMARY KEY, b int); SELECT * FROM t; ROLLBACK
CREATE TABLE t (b int PRIMARY KEY, a text); INSERT INTO t VALUES (1, 'a')
SELECT * FROM t
DROP TABLE t

-- Views.
CREATE TABLE t (id int PRIMARY KEY, k text, n int, spare int)
INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 3)
CREATE VIEW totals (key, total) AS SELECT k, sum(n) FROM t GROUP BY k
CREATE VIEW big AS SELECT * FROM totals WHERE total > 2
SELECT * FROM big
SELECT total FROM totals WHERE key = 'a'
UPDATE t SET n = 0 WHERE id = 1
CREATE OR REPLACE VIEW totals (key, total, rows) AS SELECT k, sum(n + 5), count(*) FROM t GROUP BY k
CREATE OR REPLACE VIEW totals AS SELECT 1
ALTER TABLE t DROP n
ALTER TABLE t ALTER n TYPE bigint
ALTER TABLE t DROP spare, ADD total int
ALTER TABLE t RENAME n TO amount
ALTER TABLE t RENAME TO items
INSERT INTO items VALUES (4, 'c', 4)
ALTER VIEW totals RENAME TO sums
DROP VIEW sums
DROP TABLE big
TRUNCATE big
TRUNCATE items
INSERT INTO items VALUES (4, 'c', 4)
DROP TABLE items
DROP TABLE items CASCADE
