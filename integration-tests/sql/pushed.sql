-- What can fail waits for what comes before it, wherever it runs.
SELECT count(*) FROM customers a JOIN customers b ON a.id = b.id + 1 WHERE b.id <> 7 AND a.id / (b.id - 7) > 1
SELECT count(*) FROM customers a JOIN (SELECT * FROM customers WHERE length(name) > 10) b ON a.id = 100 / (b.id - 7)
SELECT count(*) FROM customers a LEFT JOIN customers b ON a.id = b.id AND length(b.name) > 10 AND 100 / (a.id - 7) > 1
SELECT count(*) FROM customers a WHERE EXISTS (SELECT FROM customers b WHERE b.id = a.id AND b.id > 7) AND a.id <> 7 AND 100 / (a.id - 7) > 1
SELECT count(*) FROM (SELECT DISTINCT id FROM customers WHERE id <> 7) t WHERE 100 / (id - 7) > 1
SELECT id FROM customers GROUP BY id HAVING id <> 7 AND 100 / (id - 7) > count(*)
SELECT id FROM customers WHERE id = 7 OR 100 / (id - 7) > 10
SELECT sum(id) FILTER (WHERE id <> 7 AND 100 / (id - 7) > 10) FROM customers
-- Whole in Postgres.
SELECT id, (SELECT b.name FROM customers b WHERE b.country = a.country) FROM customers a
SELECT count(*), (SELECT count(*) FROM customers b WHERE b.id / 2 < count(a.id)) FROM customers a WHERE id < 9
SELECT id FROM customers WHERE (id, country) NOT IN (SELECT id + 1, country FROM customers)
SELECT country FROM customers INTERSECT SELECT country FROM customers WHERE id < 20
SELECT country, id % 2, grouping(country, id % 2), count(*) FROM customers GROUP BY CUBE (1, 2)
SELECT id, sum(id) FILTER (WHERE id > 3) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) FROM customers
WITH RECURSIVE r (id, path) AS (SELECT 40, ''::text UNION ALL SELECT c.id, path || c.name FROM r JOIN customers c ON c.id = r.id / 2) SELECT * FROM r
WITH w AS MATERIALIZED (SELECT country, count(*) AS n FROM customers GROUP BY 1) SELECT a.country, b.country FROM w a JOIN w b ON a.n < b.n
-- In steps.
SELECT c.country, count(*), count(o.total), avg(o.total), min(o.status) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY 1
SELECT c.country, count(o.total), avg(o.total), count(DISTINCT o.status) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY 1
SELECT count(*), sum(o.total) FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.name = 'nobody'
SELECT count(*), avg(total) FROM orders WHERE initcap(status) = 'Nothing'
SELECT status, date_trunc('week', placed), avg(total) FROM orders GROUP BY ROLLUP (1, 2)
SELECT count(*), count(a.status), count(b.placed) FROM orders a FULL JOIN (SELECT * FROM orders WHERE id < 90) b ON b.id = a.id + 0
SELECT customer_id, sum(CASE WHEN status = 'paid' THEN total ELSE 0 END), sum(CASE WHEN total > 999 THEN total END), sum(coalesce(total, 0.001)) FROM orders GROUP BY 1
SELECT count(*), sum(o.total) FROM orders o, customers c WHERE o.id < 0
-- Only as many rows as are needed.
WITH RECURSIVE r (i) AS (SELECT min(id) FROM customers UNION ALL SELECT i + 1 FROM r) SELECT EXISTS (SELECT FROM r WHERE i = 50)
SELECT customer_id FROM orders UNION SELECT id FROM customers ORDER BY 1 DESC LIMIT 4 OFFSET 1
SELECT id FROM orders WHERE starts_with(status, 'pa_') OR starts_with(status, 'paid ')
