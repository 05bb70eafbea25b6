-- One test after another.
CREATE TABLE t (a int CHECK (a IS NULL IS NOT NULL), b bool DEFAULT (1 ISNULL ISNULL), at timestamptz, day date)
INSERT INTO t (a) VALUES (1), (NULL); SELECT 'é IS NULL IS', a IS NULL IS FALSE FROM t; SELECT 2 NOTNULL IS TRUE
CREATE VIEW v AS SELECT a IS NOT NULL IS TRUE IS NOT UNKNOWN AS x, (SELECT NOT b IS TRUE IS NULL) AS y FROM t
SELECT * FROM v
SELECT a IS DISTINCT FROM NULL IS NULL FROM t
SELECT a IS NULL IS FALSE, FROM t

-- Dates relative to the clock.
INSERT INTO t VALUES (2, true, 'now', 'Today'), (3, true, 'tomorrow 1:30 pm', ' yesterday ')
  RETURNING at = now(), at - current_date = '1 day 13:30' , day - current_date
SELECT a FROM t WHERE at > 'yesterday' AND day < 'tomorrow'
SELECT 'now'::timestamp = localtimestamp, time 'now' = localtime, date 'now' = current_date, 'now'::text

-- Rows from JSON.
SELECT * FROM jsonb_to_recordset('[{"a": 1, "b": "x", "c": [1, null]}, {"b": {"k":1}, "c": "{3}", "z": 0}, {"a": null}]')
   x (a int, b text, c int[])
SELECT * FROM json_to_record('{"a": "s\"", "b": "s", "c": [1,  2], "d": 1.255, "e": [["a\\", "\""], [null, "NULL"]], "f": []}')
   AS (a json, b jsonb, c json, d numeric(4, 2), e text[], f date[])
SELECT * FROM jsonb_to_record('{"a": "s", "b": ["x", {"y": 1}], "c": true, "d": "2020-01-02", "a b": 1}')
   x (a json, b jsonb[], c bool, d timestamptz, "a b" char(2))
SELECT a, r.* FROM t, jsonb_to_record(jsonb_build_object('k', a)) r (k bigint)
SELECT a, r.* FROM t, jsonb_to_record(jsonb_build_object('k', a)) r (j text)
UPDATE t SET a = r.new FROM json_to_recordset('[{"old": 1, "new": 10, "new": 11}]') r (old int, new int) WHERE a = r.old
SELECT to_json(r) FROM json_to_record('{"k": 1}') r (k int)
SELECT * FROM ROWS FROM (json_to_recordset('[{"k": 1}]') AS (k int), generate_series(1, 2)) WITH ORDINALITY
SELECT * FROM json_to_record(NULL) x (a int)
SELECT * FROM json_to_recordset(NULL) x (a int)
SELECT * FROM json_to_recordset('{}') x (a int)
SELECT * FROM jsonb_to_recordset('[null]') x (a int)
SELECT * FROM jsonb_to_record('[]') x (a int)
SELECT * FROM jsonb_to_record('{"a": 1.5}') x (a int)
SELECT * FROM jsonb_to_record('{"a": "abc"}') x (a varchar(2))
SELECT * FROM jsonb_to_record('{"a": 1}') x (a int[])
SELECT * FROM jsonb_to_record('{"a": [[1], [2, 3]]}') x (a int[])
SELECT * FROM jsonb_to_record('{}') x (a int, a int)
SELECT * FROM jsonb_to_record('{}')
SELECT * FROM jsonb_to_record('{}') WITH ORDINALITY x (a int)
SELECT * FROM generate_series(1, 2) x (a int)

-- A SELECT's second run has its literals as parameters, and must evaluate no more than the first.
SELECT * FROM jsonb_each_text('{"a": "1", "b": "x"}') WHERE key = 'a' AND value::int = 1
SELECT * FROM (SELECT s::int AS i FROM (VALUES ('1', 1), ('x', 2)) v (s, k) WHERE k < 2) x WHERE i = 1
INSERT INTO t (a) VALUES (20)
SELECT * FROM (WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r WHERE n % 2 = 0 LIMIT 2) x
SELECT EXISTS (WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT FROM r WHERE n = 5)
INSERT INTO t (a) VALUES (21)
