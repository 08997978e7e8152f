-- WITH
WITH t AS (SELECT customer_id, sum(total) s FROM orders GROUP BY 1) SELECT a.customer_id FROM t a JOIN t b ON a.s > b.s * 1.4
WITH t(a) AS (SELECT id, name FROM customers), u AS (SELECT a + 1 AS a FROM t) SELECT * FROM t JOIN u USING (a)
WITH t AS (SELECT random() r) SELECT a.r = b.r, a.r = (SELECT r FROM t) FROM t a, t b
WITH t AS MATERIALIZED (SELECT id FROM customers ORDER BY id DESC) SELECT array_agg(id) FROM t
WITH customers AS (SELECT id + 1 AS id FROM customers) SELECT min(id), (WITH customers AS (SELECT 7) SELECT * FROM customers) FROM customers
WITH unused AS (SELECT 1 / 0) SELECT 1
WITH t AS (SELECT 1), t AS (SELECT 2) SELECT 1
WITH t(a, b) AS (SELECT 1) SELECT * FROM t
WITH t AS (SELECT * FROM u), u AS (SELECT 1) SELECT * FROM t
WITH t AS (SELECT 1 AS a) SELECT * FROM t FOR UPDATE
-- WITH RECURSIVE
WITH RECURSIVE t AS (SELECT * FROM u), u AS (SELECT 1) SELECT * FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT * FROM t LIMIT 5
WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT (n + 1) % 7 FROM t) SELECT * FROM t a, t b WHERE a.n = b.n + 1
WITH RECURSIVE t(id, path) AS (SELECT 1, ARRAY[1] UNION ALL SELECT customer_id, path || customer_id FROM t JOIN orders o USING (id) WHERE customer_id <> ALL (path)) SELECT * FROM t
WITH RECURSIVE t(n) AS (SELECT id FROM orders UNION ALL SELECT n / 7 FROM t WHERE n > 0) SELECT count(*), sum(n) FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL (WITH z AS NOT MATERIALIZED (TABLE t) SELECT a.n + b.n FROM z a, z b WHERE a.n < 9)) TABLE t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM t) TABLE t
WITH RECURSIVE t(n) AS (SELECT n FROM t UNION ALL SELECT 1) TABLE t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT a.n FROM t a, t b) TABLE t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT (SELECT n FROM t)) TABLE t
-- INTERSECT and EXCEPT
SELECT customer_id FROM orders INTERSECT SELECT nullif(id, 3) FROM customers
SELECT id FROM customers EXCEPT SELECT customer_id FROM orders ORDER BY 1 DESC
SELECT customer_id % 5 FROM orders WHERE id < 99 INTERSECT ALL SELECT nullif(id % 7, 6) FROM customers
SELECT customer_id % 5, 'a' FROM orders WHERE id < 99 EXCEPT ALL SELECT nullif(id % 7, 6)::numeric, 'a' FROM customers
SELECT FROM customers EXCEPT ALL SELECT FROM orders WHERE id < 48
SELECT '{}'::json INTERSECT SELECT '{}'
-- DISTINCT ON and FETCH
SELECT DISTINCT ON (customer_id) customer_id, id FROM orders ORDER BY customer_id DESC, placed, id
SELECT DISTINCT ON (id % 3, country) id FROM customers ORDER BY country, id % 3, id DESC
SELECT DISTINCT ON (country) id FROM customers ORDER BY id
SELECT country FROM customers ORDER BY country OFFSET 2 FETCH FIRST 3 ROWS WITH TIES
SELECT id FROM orders ORDER BY id USING > LIMIT (SELECT 3) OFFSET (SELECT count(*) FROM customers)
SELECT id FROM customers ORDER BY id LIMIT (SELECT -1)
-- Aggregates
SELECT string_agg(name, ',' ORDER BY id DESC), array_agg(DISTINCT country), jsonb_agg(id ORDER BY id) FILTER (WHERE id < 4) FROM customers
SELECT customer_id, md5(string_agg(id::text, status ORDER BY placed NULLS FIRST, id)) FROM orders GROUP BY 1
SELECT array_agg(id), json_object_agg(id, country), json_agg(t) FROM (SELECT * FROM customers WHERE id < 4 ORDER BY id DESC) t
SELECT array_agg(ARRAY[id, 1] ORDER BY id), max(ARRAY[id]), bool_and(id > 1), bool_or(id > 1), bit_or(id), bit_xor(id) FROM customers
SELECT variance(total), stddev_pop(total), var_pop(id), stddev(id), round(corr(id, total)::numeric, 9), regr_count(id, total) FROM orders
SELECT var_samp(1), var_pop(1), stddev_pop('NaN'::numeric), var_pop('inf'::float8), corr(1, 1), covar_pop(1, 1)
SELECT variance(v) FROM (VALUES (9e131071), (9e131071 + 1)) t(v)
SELECT status, percentile_cont(0.3) WITHIN GROUP (ORDER BY total), percentile_disc(ARRAY[0, 0.5, NULL]) WITHIN GROUP (ORDER BY placed DESC), mode() WITHIN GROUP (ORDER BY customer_id) FROM orders GROUP BY 1
SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY id * interval '1 day'), percentile_disc(0.5) WITHIN GROUP (ORDER BY name) FILTER (WHERE false) FROM customers
SELECT percentile_cont(2) WITHIN GROUP (ORDER BY id) FROM customers
SELECT country, rank(country) WITHIN GROUP (ORDER BY name), dense_rank('FR', 3) WITHIN GROUP (ORDER BY country DESC, id % 5), percent_rank(9) WITHIN GROUP (ORDER BY id), cume_dist(9) WITHIN GROUP (ORDER BY id) FROM customers GROUP BY ROLLUP (country)
SELECT id AS a, id AS b FROM customers WHERE id < 4 GROUP BY a, ROLLUP (b)
SELECT array_agg(DISTINCT id ORDER BY name) FROM customers
SELECT k, l, count(*) FROM (SELECT country k, country l FROM customers) t GROUP BY ROLLUP (k, l)
