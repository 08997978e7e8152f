SELECT id, row_number() OVER w, rank() OVER v, dense_rank() OVER v, percent_rank() OVER v, cume_dist() OVER v, ntile(7) OVER w FROM orders WINDOW p AS (PARTITION BY status), w AS (p ORDER BY id), v AS (p ORDER BY placed DESC)
SELECT id, lag(total) OVER w, lead(total, 2, 0) OVER w, lag(id, customer_id - 20) OVER w FROM orders WINDOW w AS (PARTITION BY customer_id ORDER BY id)
SELECT id, sum(total) OVER (ORDER BY placed), count(*) OVER (), avg(total) OVER (PARTITION BY status) FROM orders
SELECT id, min(status) OVER w, sum(total) OVER w, count(total) FILTER (WHERE id % 2 = 0) OVER w FROM orders WINDOW w AS (ORDER BY id ROWS BETWEEN 3000 PRECEDING AND 2 FOLLOWING)
SELECT id, count(*) OVER (ORDER BY placed DESC RANGE BETWEEN interval '1 month' PRECEDING AND '1 day' FOLLOWING EXCLUDE GROUP) FROM orders WHERE id < 900
SELECT id, array_agg(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), string_agg(name, '') OVER (ORDER BY id) FROM customers
SELECT id, first_value(id) OVER w, last_value(id) OVER w, nth_value(id, 3) OVER w FROM customers WINDOW w AS (ORDER BY id RANGE BETWEEN 2 FOLLOWING AND 5 FOLLOWING)
SELECT id, sum(id) OVER (ORDER BY country GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM customers
SELECT v, count(*) OVER (ORDER BY v RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING), count(*) OVER (ORDER BY v DESC RANGE 1 PRECEDING) FROM unnest('{-inf,0,1,inf,NaN,NULL}'::float8[]) v
SELECT v, count(*) OVER (ORDER BY v RANGE BETWEEN 1 PRECEDING AND 9223372036854775807 FOLLOWING) FROM unnest('{-9223372036854775808,0,9223372036854775807}'::int8[]) v
SELECT t, count(*) OVER (ORDER BY t RANGE BETWEEN '2 hours' PRECEDING AND '1 day' FOLLOWING) FROM unnest('{01:00,02:30,23:30}'::time[]) t
SELECT status, sum(count(*)) OVER (ORDER BY status), rank() OVER (ORDER BY sum(total)) FROM orders GROUP BY ROLLUP (status) HAVING grouping(status) = 0
SELECT * FROM (SELECT id, status, rank() OVER (PARTITION BY status ORDER BY id) r FROM orders) t WHERE status = 'new' AND id > 4900
SELECT id, row_number() OVER () FROM (SELECT id FROM customers ORDER BY name DESC) t
SELECT sum(10 / (id - 1)) FILTER (WHERE id > 1) OVER () FROM customers
SELECT id FROM customers ORDER BY sum(id) OVER (PARTITION BY country), id
SELECT id FROM customers WHERE rank() OVER () = 1
SELECT sum(rank() OVER ()) FROM customers
SELECT rank() OVER () FROM customers GROUP BY 1
SELECT rank() FROM customers
SELECT lower(name) OVER () FROM customers
SELECT rank() OVER w FROM customers
SELECT sum(id) OVER (ORDER BY id ROWS -1 PRECEDING) FROM customers
SELECT sum(id) OVER (ORDER BY id ROWS NULL PRECEDING) FROM customers
SELECT sum(id) OVER (ORDER BY id ROWS id PRECEDING) FROM customers
SELECT sum(id) OVER (ORDER BY name RANGE 1 PRECEDING) FROM customers
SELECT ntile(0) OVER () FROM customers
SELECT sum(cardinality(a)) FROM (SELECT array_agg(id) OVER (PARTITION BY id % 2) a FROM orders) t
