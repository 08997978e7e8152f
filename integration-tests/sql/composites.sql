-- Arrays
SELECT ARRAY[1, 2.5], ARRAY[[1, 2], [3, 4]], ARRAY['a b', NULL, 'null', '', '"'], ARRAY[]::date[], '[0:1]={1,2}'::int[], '{1.26}'::numeric(3,1)[]
SELECT a[1], a[0], a[2:], a[:1], a[3:2], m[2][1], m[1], m[1:1][2], a[NULL] FROM (SELECT ARRAY[1, 2, 3] a, ARRAY[[1, 2], [3, 4]] m) t
SELECT ARRAY[1] || 2 || ARRAY[3], 0 || '[5:5]={1}'::int[], ARRAY[[1]] || ARRAY[2], array_cat(NULL, ARRAY[1]), array_append(NULL, 1), ARRAY[1] || '{2}'
SELECT cardinality(a), array_dims(a), array_ndims(a), array_length(a, 2), array_lower(a, 1), array_upper(a, 3) FROM (VALUES ('[2:3][1:1]={{1},{2}}'::int[]), ('{}')) t(a)
SELECT array_remove(a, NULL), array_replace(a, 1, 9), array_position(a, 1, 2), array_positions(a, 1), trim_array(a, 1), array_to_string(a, '-', '*'), array_fill(7, ARRAY[2, 1]) FROM (SELECT ARRAY[1, NULL, 1] a) t
SELECT ARRAY[1, 2] @> ARRAY[2], ARRAY[NULL::int] <@ ARRAY[NULL::int], ARRAY[1] && '{}', ARRAY[1, NULL] > ARRAY[1, 9], ARRAY[1.0] = ARRAY[1.00], width_bucket(5, ARRAY[1, 5, 9])
SELECT id = ANY ('{1,2,NULL}'), id <> ALL (ARRAY[1, 2]), id < ALL ('{}'), id = ANY (NULL::int[]), id > ANY (ARRAY[id / 2, NULL]), name LIKE ANY (ARRAY['%1', '%2']), name NOT LIKE ALL (ARRAY[country, '%' || id % 7]) FROM customers
SELECT DISTINCT ARRAY[id % 3, nullif(id % 2, 0)] FROM customers ORDER BY 1 DESC
SELECT ARRAY[]
SELECT ARRAY[[1], [2, 3]]
SELECT '{1,2'::int[]
SELECT (1)[1]
-- Records
SELECT ROW(1, 'a b', NULL, ARRAY[1]), ROW(), (ROW(1, 2)).f2, c, (c).name, (c.*)::text, row_to_json(c), (c).* FROM (SELECT * FROM customers WHERE id < 3) c
SELECT (1, NULL) < (2, 1), (1, NULL) = (1, 2), (1, 2) <> (2, NULL), (NULL, NULL) IS NULL, (1, NULL) IS NOT NULL, (1, NULL) IS DISTINCT FROM (1, NULL), (1, 2) IN ((1, 3), (1, 2)), (1, 2) BETWEEN (1, 1) AND (2, 0)
SELECT t, t IS NULL, to_jsonb(t) FROM (VALUES (1), (2)) v(n) LEFT JOIN (SELECT NULL::int AS a) t ON n = 1
SELECT count(DISTINCT (status, customer_id)), count(o), (array_agg(o ORDER BY id))[2] FROM (SELECT id, status, customer_id FROM orders) o
SELECT (1, 2) = (1, 2, 3)
-- Set-returning functions
SELECT * FROM generate_series(5, 1, -2) WITH ORDINALITY
SELECT * FROM generate_series(0.1, 1, 0.4) a, generate_series(date '2024-01-30', '2024-04-01', '1 month') b
SELECT count(*), sum(n) FROM generate_series(1, 10000) n
SELECT generate_series(2147483646, 2147483647), unnest(ARRAY['a', 'b', 'c']), generate_series(1, generate_series(0, 2))
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a']) WITH ORDINALITY t(a, b)
SELECT * FROM ROWS FROM (generate_series(1, 2), jsonb_each('{"a": 1}'), lower('A'))
SELECT id, part FROM customers LEFT JOIN unnest(string_to_array(country, NULL)) part ON part <> 'F'
SELECT id, n FROM customers, generate_series(48, id) n
SELECT unnest(ARRAY[id % 2, 2]) k, count(*) FROM customers GROUP BY 1
SELECT country, generate_series(1, count(*) / 9) FROM customers GROUP BY 1
SELECT generate_series(1, 1000000000) LIMIT 2
SELECT (jsonb_each('{"a": 1, "b": null}')).*, generate_subscripts(ARRAY[5, 6], 1, true)
SELECT * FROM unnest(ARRAY[ROW(1, 'a'::text)]) t(a int, b text)
SELECT 1 WHERE generate_series(1, 2) = 1
SELECT CASE WHEN true THEN generate_series(1, 2) END
SELECT generate_series(1, 2, 0)
-- JSON
SELECT j::json, j::jsonb, j::json -> 'b', j::jsonb -> 'b' ->> -1, j::jsonb #> '{b,0}', j::json #>> '{aa}', (j::jsonb)['b'][1], jsonb_typeof(j::jsonb -> 'c') FROM (SELECT '{"c":null, "b": [1e2 ,"\u00e9\n"], "aa":1, "aa":2.50}' j) t
SELECT j @> '{"a": [2]}', '2' <@ (j -> 'a'), j ? 'a', j ?| '{x,a}', j ?& '{x,a}', j || '{"b": 1}', j - 'a', j #- '{a,0}', (j -> 'a') - -1, (j #> '{a,1}')::int, '[]'::jsonb #- '{a}' FROM (SELECT '{"a": [1, 2]}'::jsonb j) t
SELECT jsonb_set(j, '{a,5}', '0'), jsonb_set(j, '{b}', '0', false), jsonb_insert(j, '{a,0}', '0', true), jsonb_set_lax(j, '{a}', NULL, true, 'delete_key'), jsonb_strip_nulls(j), jsonb_pretty(j) FROM (SELECT '{"a": [1, {}, {"n": null}]}'::jsonb j) t
SELECT json_build_object('a', 1, 2, ARRAY[true]), jsonb_build_array(1.50, NULL, 'x', timestamptz '2020-01-01 10:00+02'), to_json('NaN'::float8), json_object('{a,1}'), array_to_json(ARRAY[[1], [2]], true), jsonb_extract_path_text('[[1]]', '0', '0')
SELECT * FROM jsonb_array_elements('[1, "a", null]') e, jsonb_each_text('{"k": "v"}'), json_object_keys('{"z": 1}') k
SELECT * FROM jsonb_to_recordset('[{"a": 1, "b": ["x\"", null], "c": "s"}, {"a": null}]') t(a int, b text[], c jsonb), json_to_record('{"d": "2020-01-02"}') u(d date)
SELECT DISTINCT v FROM unnest('{1,1.0,"[]",null,"\"a\"",true,"{}","[0]"}'::jsonb[]) v WHERE v::text <> '1.0' ORDER BY 1
SELECT '{"a": 1'::json
SELECT '"\u0000"'::jsonb
SELECT jsonb_array_length('{}')
SELECT DISTINCT '{}'::json
-- Other types
SELECT 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'::uuid, time '1:02:03.456 pm', '24:00'::time(0), time '23:00' + interval '2 h', date '2020-01-01' + time '01:00', timestamp '2020-01-01 03:04'::time, 'ab'::char(4) || 'c'
SELECT 'x'::uuid
SELECT time '25:00'
-- A function's one column is its whole row.
SELECT e ->> 'a', g, to_json(g) FROM jsonb_array_elements('[{"a": 1}]') e, generate_series(1, 2) g(i)
SELECT g, to_json(c) FROM generate_series(1, 2) WITH ORDINALITY g, customers c(a, b) WHERE a = 1
SELECT DISTINCT ON (country) country, generate_series(1, 2) FROM customers ORDER BY country
SELECT count(a[i]) FROM (SELECT array_agg(id) a FROM orders) t, generate_subscripts(a, 1) i
