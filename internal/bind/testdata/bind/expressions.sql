-- Literals and names
SELECT 1, -1, 2147483648, -2147483648, 9223372036854775808, 1.5, 1e3, 'a', NULL, true, E'a\'b', $$x$$
SELECT 1::int8, '1'::numeric(5,2), 'a'::varchar(3), 'a'::char, date '2020-01-01', interval '1' day, '1'::interval(2)
SELECT a::text, (a + 1)::text, v::varchar, v::text, n::numeric, n::numeric(4), CAST(f AS real), s::varchar(2)[] FROM t
SELECT 'é', nope FROM t
SELECT 'x'::int
SELECT 'é', int4 'x'
SELECT 1::nope
SELECT 1::nope.nope
SELECT 1::text(3)
SELECT 'a'::varchar(0)
SELECT at::int FROM t
SELECT CAST(at AS int) FROM t
SELECT 'ok'::mood, 'ok'::public.mood, '{ok}'::mood[]
SELECT 'bad'::mood
SELECT 1::pg_catalog.int4, pg_catalog.abs(-1), 1 OPERATOR(pg_catalog.+) 2
SELECT public.abs(1)
SELECT nope.abs(1)
SELECT t.nope FROM t
SELECT x.a FROM t
SELECT t.a FROM t x
SELECT public.t.a FROM t
SELECT public.t.a FROM t t
SELECT a.b.c.d.e FROM t
SELECT id FROM t, u
SELECT *
SELECT
SELECT FROM t
SELECT DEFAULT
SELECT 1 +
SELECT 'é' FROM FROM
SELECT 'unterminated
SELECT (SELECT 1 FROM t WHERE) FROM t
SELECT 'é' FROM (SELECT * FROM (SELECT 1 + FROM t) x) y
SELECT abs(SELECT 1)
-- Operators
SELECT a + b, a * n, f / a, -a, s || a, a % 2, v || v, a = b, s < v, n > f FROM t
SELECT a + s FROM t
SELECT a = s FROM t
SELECT a = 'x' FROM t
SELECT -s FROM t
SELECT NOT a FROM t
SELECT ok AND a + 1 FROM t
SELECT ok OR 'yes', NOT NULL FROM t
SELECT ok IS TRUE, ok IS NOT FALSE, ok IS UNKNOWN, a IS NULL, a NOTNULL FROM t
SELECT a IS NOT TRUE FROM t
SELECT a IS DISTINCT FROM b, s IS NOT DISTINCT FROM NULL, (a, s) IS DISTINCT FROM (1, 'x') FROM t
SELECT a IS DISTINCT FROM s FROM t
SELECT d IS DISTINCT FROM ts, j IS DISTINCT FROM NULL FROM w
SELECT s LIKE 'a%', v NOT ILIKE 'b' ESCAPE '!', s SIMILAR TO 'a', s ~* 'x', s LIKE ANY (ARRAY['a']) FROM t
SELECT a LIKE 'x' FROM t
SELECT a BETWEEN 1 AND b, a NOT BETWEEN SYMMETRIC 1.5 AND f, (a, b) BETWEEN (1, 2) AND (3, 4) FROM t
SELECT a BETWEEN 1 AND s FROM t
SELECT random() BETWEEN 0 AND a, (SELECT max(a) FROM u) BETWEEN a AND b FROM t
SELECT a IN (1, 2, 3), a NOT IN (1, 2.5, b), s IN ('a'), 'a' IN (s, v), (a, s) IN ((1, 'a'), (2, 'b')) FROM t
SELECT a IN (1, 'x') FROM t
SELECT a IN (1, true) FROM t
SELECT a NOT IN (s) FROM t
SELECT (a, b) IN ((1, 2, 3)) FROM t
SELECT (a, s) > (1, 'x'), (a, b, s) <= (1, 2, 'c'), ROW(a) = ROW(1), (a, b) <> (1, 2) FROM t
SELECT (a, b) = (1, 2, 3) FROM t
SELECT (a, b) + (1, 2) FROM t
SELECT ROW() = ROW()
SELECT (a, b) = 1 FROM t
SELECT 1 = ANY (ns), 'a' <> ALL (tags), 1 = ANY ('{1,2}') FROM w
SELECT 1 = ANY (d) FROM w
SELECT s COLLATE "C", 'a' COLLATE "POSIX" < v COLLATE "POSIX", s COLLATE "default" FROM t
SELECT a COLLATE "C" FROM t
-- Conditionals
SELECT CASE WHEN ok THEN a ELSE b END, CASE a WHEN 1 THEN 'x' END, CASE WHEN ok THEN v ELSE v END, CASE WHEN ok THEN v END FROM t
SELECT CASE WHEN ok THEN s ELSE v END, CASE WHEN ok THEN v ELSE s END, CASE WHEN ok THEN n ELSE 0 END FROM t
SELECT CASE WHEN a THEN 1 END FROM t
SELECT CASE WHEN ok THEN a ELSE s END FROM t
SELECT CASE a WHEN s THEN 1 END FROM t
SELECT CASE 'a' WHEN 1 THEN 1 END
SELECT CASE WHEN ok THEN 'x' ELSE 1 END FROM t
SELECT CASE floor(random() * 2) WHEN 0 THEN a WHEN 1 THEN b END FROM t
SELECT coalesce(a, b), coalesce(v, v), coalesce(v, 'x'), coalesce(n, 0), coalesce(NULL, NULL) FROM t
SELECT coalesce(a, 1, s) FROM t
SELECT coalesce(j, jb) FROM w
SELECT nullif(a, 0), nullif(a, b), nullif(b, a), nullif(a, 1.5), nullif(v, ''), nullif(n, 0), nullif(a, f), nullif('a', 'b'), nullif('1', a) FROM t
SELECT nullif(r, 0), nullif(d, ts), nullif(c, 'a'), nullif(m, 'ok') FROM w
SELECT nullif(a, s) FROM t
SELECT greatest(a, b), least(n, n), greatest(v, 'x'), least(1, 1.5) FROM t
SELECT greatest(a, s) FROM t
-- Arrays and records
SELECT ARRAY[1, 2.5], ARRAY['a'], ARRAY[[1], [2]], ARRAY[]::int[], ARRAY[a, b]::text[], ARRAY[v], ARRAY[[], []]::text[] FROM t
SELECT ARRAY[]
SELECT ARRAY[1, true]
SELECT ARRAY[1, 'x']
SELECT tags[1], ns[1:2], ns[:2], ns[1][2], vs[1], jb['a'], jb[0]['b'], (ARRAY[1])[1] FROM w
SELECT d[1] FROM w
SELECT ROW(1, 'a'), (a, b), ROW(t.*), (ROW(1, 2)).f2, (t).a, (t.*).b, (t).* FROM t
SELECT (a).x FROM t
SELECT (ROW(1)).nope
SELECT (a).* FROM t
SELECT to_json(t), row_to_json(t.*), t IS NULL, (a, b) IS NOT NULL FROM t
SELECT x FROM (SELECT 1 AS a) x
SELECT json_agg(x), json_agg(u) FROM t LEFT JOIN (SELECT 1 AS a) x ON true LEFT JOIN u ON true
-- Functions
SELECT extract(year FROM at), substring(s FROM 1 FOR 2), substring(s, 1), position('a' IN s), trim(BOTH 'x' FROM s), overlay(s PLACING 'a' FROM 1), at AT TIME ZONE 'UTC' FROM t
SELECT current_date, current_timestamp, current_timestamp(2), localtimestamp, localtime(1), now()
SELECT current_user::text, session_user::text
SELECT make_interval(days => 1), make_interval(1, 2, secs => 1.5), make_interval()
SELECT make_interval(days => 1, 2)
SELECT make_interval(days => 1, days => 2)
SELECT make_interval(eons => 1)
SELECT date(at), text(a), int4(f) FROM t
SELECT nope(1)
SELECT abs(s) FROM t
SELECT abs(DISTINCT a) FROM t
SELECT abs(a) OVER () FROM t
SELECT abs(a) FILTER (WHERE ok) FROM t
SELECT now(*)
SELECT nextval('counter'), currval('public.counter'::regclass), setval('"counter"', 1), nextval(' COUNTER ')
SELECT nextval('nope')
SELECT nextval('a b')
-- Subqueries
SELECT (SELECT max(a) FROM u), (SELECT v), (SELECT 'a'), (SELECT 1 AS one)::text, EXISTS (SELECT), ARRAY(SELECT name FROM u ORDER BY id), ARRAY(SELECT v) FROM t
SELECT (SELECT 1, 2)
SELECT ARRAY(SELECT 1, 2)
SELECT a IN (SELECT a FROM u), a > ALL (SELECT id FROM u), (a, s) NOT IN (SELECT a, name FROM u), (a, b) < (SELECT 1, 2) FROM t
SELECT a IN (SELECT 1, 2) FROM t
SELECT (a, b) IN (SELECT 1) FROM t
SELECT (a, b) = (SELECT 1, 2, 3) FROM t
SELECT a IN (SELECT name FROM u) FROM t
SELECT a IN (SELECT '1') FROM t
SELECT floor(random() * 9) IN (SELECT id FROM u)
SELECT (SELECT (SELECT t.a + u.a) FROM u LIMIT t.a) FROM t
-- Parameters
SELECT $1
SELECT $0
SELECT $2::int
SELECT $1::varchar(3), $2::numeric(4,1), $3::int[], $1
SELECT $1, $1::int
SELECT $1 + $2
SELECT $1 = $2
SELECT $1 IS NULL
SELECT * FROM t WHERE $1 IS NULL OR a = $1
SELECT * FROM t WHERE a = $1 OR $1 IS NULL
SELECT * FROM t WHERE a = $1 AND b > $2 AND v = $3 AND n < $4 AND at >= $5 AND $6 AND s LIKE $7 LIMIT $8 OFFSET $9
SELECT * FROM t WHERE a = $1 AND s = $1
SELECT * FROM t WHERE $1 BETWEEN a AND b AND f BETWEEN $2 AND $3
SELECT * FROM t WHERE a IN ($1, $2) AND v IN ($3, $4) AND v IN ($5) AND b = ANY ($6) AND (s, id) > ($7, $8)
SELECT * FROM t WHERE $1 IN (a, id) AND $2 IN (SELECT name FROM u) AND $3 IS DISTINCT FROM b
SELECT coalesce($1, a), CASE WHEN $2 THEN $3 ELSE n END, nullif($4, a), greatest($5, f), CASE $6 WHEN 'a' THEN 1 END FROM t
SELECT at - $1, at + $2, s || $3, lower($4), round(n, $5) FROM t
SELECT tags[$1], $2 = ANY (tags), jb -> $3, jb @> $4, m = $5, ARRAY[$6, 1] FROM w
SELECT ROW($1)
SELECT a FROM t ORDER BY $1
SELECT a + $1 FROM t GROUP BY a + $1
SELECT $1 UNION SELECT 1
SELECT * FROM (VALUES ($1, $2), (1, 'a')) x
SELECT sum(a) OVER (ORDER BY a ROWS $1 PRECEDING), lag(a, $2, $3) OVER (), ntile($4) OVER (), sum(a) OVER (ORDER BY a RANGE $5 PRECEDING) FROM t
SELECT a FROM t WHERE a = $1 LIMIT $1
WITH c AS (SELECT * FROM t WHERE a = $1) SELECT * FROM c, c d WHERE c.b = $1
