-- Grouping sets and ordered-set aggregates. An "order by" in lower case leaves the order of the rows open.
CREATE TABLE sales (id int PRIMARY KEY, region text, item text, n int, price numeric, took interval)
SELECT region, item, count(*), sum(n), grouping(region, item) FROM sales GROUP BY ROLLUP (region, item)
SELECT percentile_cont(0.5) WITHIN GROUP (order by n), mode() WITHIN GROUP (order by item) FROM sales
INSERT INTO sales VALUES (1, 'n', 'a', 1, 1.5, '1 day'), (2, 'n', 'b', 2, 2, '1 hour'), (3, 's', 'a', 2, NULL, '1 mon')
INSERT INTO sales VALUES (4, NULL, 'a', NULL, 7, NULL), (5, 's', NULL, 9, 7, '3 min'), (6, 's', 'b', 9, 0, '0')
UPDATE sales SET region = 'w' WHERE id = 2
BEGIN; DELETE FROM sales; SELECT region, count(n), max(n) FROM sales GROUP BY CUBE (region); ROLLBACK
SELECT region, item, array_agg(id order by id), count(DISTINCT n) FILTER (WHERE id > 1) FROM sales GROUP BY CUBE (1, 2)
SELECT region, item, count(*) FROM sales GROUP BY GROUPING SETS (region, (item), (), region, ROLLUP ((region, item)))
DELETE FROM sales WHERE id = 6
SELECT region, item, sum(n) FROM sales GROUP BY DISTINCT ROLLUP (region), ROLLUP (region, item)
SELECT region, n + 1, sum(id) FROM sales GROUP BY region, ROLLUP (n + 1) HAVING grouping(n + 1) = 1 OR n + 1 > 2
SELECT * FROM (SELECT region, count(*) FROM sales GROUP BY ROLLUP (region)) x WHERE region IS NULL
SELECT * FROM (SELECT region, count(*) FROM sales GROUP BY ROLLUP (region)) x WHERE region = 's'
SELECT coalesce(region, 'all'), rank() OVER (order by sum(id)) FROM sales GROUP BY ROLLUP (region)
  ORDER BY grouping(region) DESC, region LIMIT 3
SELECT 'x' AS label, 'x', count(*) FROM sales GROUP BY ROLLUP (label)
SELECT count(*) FROM sales WHERE false GROUP BY GROUPING SETS ((), ())
SELECT region, grouping(region), (SELECT grouping(region)) FROM sales GROUP BY region
SELECT id, item, count(*) FROM sales GROUP BY id, ROLLUP (n)
SELECT id, x.* FROM sales s, LATERAL (SELECT item, count(*) FROM sales WHERE id < s.id GROUP BY ROLLUP (item)) x
INSERT INTO sales VALUES (0, 'n', 'b', 4, 1.50, '-1 day')
SELECT id, item FROM sales GROUP BY ROLLUP (id)
SELECT grouping(item) FROM sales GROUP BY region
SELECT grouping(item) FROM sales
SELECT 1 FROM sales WHERE grouping(item) = 0 GROUP BY item
SELECT sum(grouping(item)) FROM sales GROUP BY item
SELECT 1 FROM sales GROUP BY CUBE (n, n, n, n, n, n, n, n, n, n, n, n, n)
SELECT 1 FROM sales GROUP BY CUBE (n, n, n, n, n, n, n), CUBE (n, n, n, n, n, n)
SELECT region, percentile_cont(0.3) WITHIN GROUP (order by price DESC), percentile_disc(0.5) WITHIN GROUP (order by item),
  percentile_cont(0.25) WITHIN GROUP (order by took) FILTER (WHERE id > 0) FROM sales GROUP BY ROLLUP (region)
SELECT percentile_cont(ARRAY[0, 0.1, NULL, 1]) WITHIN GROUP (order by n), mode() WITHIN GROUP (order by item DESC),
  percentile_disc('{{0,0.41},{0.4,1}}'::float8[]) WITHIN GROUP (order by n), percentile_disc(NULL::float8)
   WITHIN GROUP (order by n), percentile_cont('{}'::float8[]) WITHIN GROUP (order by took) FROM sales
UPDATE sales SET n = id * 3, item = 'c' WHERE id < 3
SELECT n, percentile_disc(n / 10.0) WITHIN GROUP (order by id) FROM sales GROUP BY ROLLUP (n)
SELECT percentile_disc(n) WITHIN GROUP (order by id) FROM sales
SELECT percentile_cont(1.5) WITHIN GROUP (order by n) FROM sales
SELECT percentile_cont(0.5) WITHIN GROUP (order by item) FROM sales
SELECT percentile_cont(0.5, n) FROM sales
SELECT mode() WITHIN GROUP (order by n) OVER () FROM sales
SELECT mode() WITHIN GROUP (order by n, id) FROM sales
SELECT mode() WITHIN GROUP (order by to_json(n)) FROM sales
