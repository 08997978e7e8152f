-- Scalar
SELECT id, (SELECT name FROM customers c WHERE c.id = o.customer_id) FROM orders o WHERE id < 60
SELECT id, (SELECT count(*) FROM orders o WHERE o.customer_id = c.id) FROM customers c
SELECT id, (SELECT count(*) + 1 FROM orders o WHERE o.customer_id = c.id HAVING count(*) < 100) FROM customers c
SELECT id, (SELECT max(total) FROM orders o WHERE o.customer_id < c.id) FROM customers c
SELECT id, (SELECT sum(o.id + c.id) FROM orders o WHERE o.customer_id = c.id) FROM customers c
SELECT id, (SELECT o.id FROM orders o WHERE o.customer_id = c.id ORDER BY placed DESC, o.id LIMIT 1) FROM customers c
SELECT (SELECT id FROM orders o WHERE o.customer_id = c.id) FROM customers c
SELECT (SELECT id FROM orders o WHERE o.customer_id = c.id) FROM customers c WHERE id > 45
SELECT (SELECT id FROM orders)
SELECT (SELECT id FROM orders WHERE false), (SELECT 1), (SELECT 'a'), (SELECT * FROM (SELECT 1 AS one) t)
SELECT (SELECT id, name FROM customers)
SELECT id FROM customers c WHERE (SELECT count(*) FROM orders o WHERE o.customer_id = c.id) BETWEEN 0 AND 90
SELECT (SELECT max(id) FROM orders) m FROM customers GROUP BY 1 HAVING (SELECT max(id) FROM orders) > 0 ORDER BY (SELECT max(id) FROM orders) + 1
SELECT (SELECT c.id % 3), count(*) FROM customers c GROUP BY (SELECT c.id % 3)
SELECT country, (SELECT count(*) FROM orders WHERE customer_id = max(c.id)) FROM customers c GROUP BY 1
SELECT country, (SELECT max(c.id)), (SELECT grouping(country)) FROM customers c GROUP BY ROLLUP (country)
SELECT country, (SELECT c.id) FROM customers c GROUP BY country
SELECT id FROM customers c WHERE (SELECT max(c.id)) > 1
SELECT sum((SELECT count(*) FROM orders o WHERE o.customer_id = c.id)) FROM customers c
-- Errors only where a row needs them
SELECT CASE WHEN id > 45 THEN (SELECT id FROM orders o WHERE o.customer_id = c.id) END FROM customers c
SELECT CASE WHEN id > 1 THEN (SELECT sum(100 / (c.id - 1)) FROM orders o WHERE o.customer_id = c.id) END FROM customers c
SELECT (SELECT sum(100 / (customer_id - 1)) FROM orders o WHERE o.customer_id = c.id) FROM customers c WHERE id > 1
SELECT (SELECT max(1 / (id - id)) FROM orders) FROM customers WHERE id < 0
SELECT id FROM customers c WHERE id > 1 AND EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND 9 / (c.id - 1) > 2)
SELECT EXISTS (SELECT 1 / (id - id) FROM orders)
-- Equal arguments that are not the same
SELECT v, (SELECT v::text FROM customers c WHERE c.id <= v LIMIT 1) FROM (VALUES (1.0), (1.00), (NULL)) t(v)
SELECT (SELECT count(j) || max(j::text) FROM customers WHERE id < 3) FROM (VALUES ('{"a": 1}'::json), ('{"a":1}')) t(j)
SELECT (SELECT count(*) FROM customers c WHERE c.country IS NOT DISTINCT FROM t.country) FROM customers t
-- EXISTS, IN, ANY and ALL
SELECT id FROM customers c WHERE NOT EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id)
SELECT id, EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND total > 995) FROM customers c
SELECT id FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
SELECT id FROM customers WHERE id NOT IN (SELECT customer_id FROM orders WHERE customer_id > 0)
SELECT country FROM customers WHERE country NOT IN (SELECT status FROM orders WHERE false)
SELECT id, id IN (SELECT customer_id FROM orders), id + 1 IN (SELECT customer_id FROM orders WHERE customer_id > 9) FROM customers
SELECT id, id IN (SELECT customer_id FROM orders o WHERE o.id % 50 = c.id) FROM customers c
SELECT id FROM customers c WHERE id NOT IN (SELECT customer_id FROM orders o WHERE o.id / 3 = c.id)
SELECT id, (id, country) IN (SELECT customer_id, status FROM orders WHERE id < 30) FROM customers
SELECT id FROM customers WHERE (id, country) NOT IN (SELECT id + 5, country FROM customers)
SELECT id, id > ALL (SELECT customer_id FROM orders WHERE id < 4), id < ANY (SELECT customer_id FROM orders) FROM customers
SELECT name FROM customers WHERE name LIKE ANY (SELECT '%' || id FROM orders WHERE id < 3)
SELECT (1, 2) = (SELECT 1, 2), (1, 2) < (SELECT 1, 3 WHERE false), (id, 'a') > (SELECT 3, name) FROM customers
SELECT 1 IN (SELECT 1, 2)
SELECT id FROM customers c WHERE id < 3 OR EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND o.id IN (SELECT id * c.id FROM customers))
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.id = (SELECT min(id) FROM orders WHERE customer_id = c.id)
SELECT c.id, d.id FROM customers c FULL JOIN customers d ON c.id = d.id AND EXISTS (SELECT FROM orders WHERE id = c.id + d.id AND total > 500)
SELECT ARRAY(SELECT o.id FROM orders o WHERE o.customer_id = c.id AND o.id < 200 ORDER BY o.id DESC) FROM customers c
-- What may stand inside a correlated one
SELECT id, (SELECT count(*) FROM (SELECT c.id UNION SELECT customer_id FROM orders WHERE id < c.id) u) FROM customers c
SELECT id, (SELECT count(*) FROM (SELECT id FROM orders WHERE id < c.id EXCEPT ALL SELECT c.id / 2) u) FROM customers c
SELECT id, (SELECT sum(v) FROM (VALUES (c.id), (2 * c.id)) t(v)) FROM customers c
SELECT id, (SELECT count(*) FROM (SELECT id FROM orders WHERE id < c.id) a FULL JOIN (SELECT id FROM orders WHERE id BETWEEN 20 AND c.id + 3) b USING (id)) FROM customers c
SELECT id, (SELECT max(n) FROM (SELECT rank() OVER (ORDER BY status) n FROM orders WHERE customer_id = c.id) t) FROM customers c
SELECT id, (SELECT count(*) FROM (SELECT FROM orders WHERE customer_id = c.id GROUP BY ROLLUP (status)) t) FROM customers c
SELECT id, (WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t JOIN orders ON orders.id = n WHERE n < c.id) SELECT sum(n) FROM t) FROM customers c
SELECT id, (WITH t AS (SELECT count(*) n FROM orders WHERE customer_id = c.id) SELECT (SELECT n FROM t) + n FROM t) FROM customers c
SELECT id, (SELECT count(*) FROM (SELECT FROM orders LIMIT c.id OFFSET 4980) t) FROM customers c
SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id AND random() < 2) FROM customers c
SELECT id, (SELECT count(*) FROM orders WHERE (id < 9 AND c.id < 9 OR id = 20) AND random() < 2) FROM customers c
-- LATERAL
SELECT c.id, o.* FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY id LIMIT 2) o
SELECT c.id, o.* FROM customers c LEFT JOIN LATERAL (SELECT id, 1 FROM orders WHERE customer_id = c.id ORDER BY id LIMIT 2) o ON o.id > c.id
SELECT c.id, n FROM customers c LEFT JOIN LATERAL (SELECT count(*) n FROM orders WHERE customer_id = c.id) o ON true
SELECT c.id, o.id FROM customers c LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer_id = c.id AND random() < 2) o ON o.id < 90
SELECT a.id, s.* FROM customers a, customers b JOIN LATERAL (SELECT a.id + b.id) s(n) ON b.id < 3 WHERE a.id < 4
SELECT * FROM customers c, (SELECT c.id) s
SELECT id, n FROM customers LEFT JOIN LATERAL generate_series(1, 2, id - 1) n ON true WHERE id > 1
SELECT c.id FROM customers c, generate_series(1, 2, id - 1) n JOIN regions ON n = 1 WHERE c.id = 2
-- Rows stay in the order that they are written in
SELECT (SELECT x FROM (VALUES (nullif(id % 3, 0)), (-id)) v(x) WHERE x <> 1 LIMIT 1), (SELECT id UNION ALL SELECT -id OFFSET 1) FROM customers
SELECT (SELECT string_agg(x, '') FROM unnest(ARRAY[name, 'z', 'a']) x), ARRAY(SELECT id UNION ALL SELECT 0) FROM customers
-- Not quadratic
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM orders b WHERE b.status = a.status AND b.id <> a.id)) FROM orders a
SELECT count(id > ALL (SELECT customer_id FROM orders)), count(*) FILTER (WHERE id <> ANY (SELECT id / 9999 + 1 FROM orders)) FROM orders
