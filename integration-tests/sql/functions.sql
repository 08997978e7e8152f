-- Text
SELECT left(s, -1), right(s, 2), lpad(s, 8, 'éx'), rpad(s, 2), reverse(s), initcap(s || ' o''x'), repeat(s, 2), replace(s, 'é', ''), translate(s, 'aé', 'b'), ascii(s), chr(233), split_part(s, 'é', -1), strpos(s, 'c'), overlay(s PLACING 'xy' FROM 2 FOR 1) FROM (SELECT 'aébc' s) t
SELECT btrim('éaé', 'é'), ltrim('  a '), trim(TRAILING 'xy' FROM 'axyx'), starts_with('ab', 'a'), bit_length('é'), string_to_array('a,,b', ',', ''), normalize(U&'e\0301'), 'é' IS NFD NORMALIZED
SELECT concat(1, NULL, true, ARRAY[1]), concat_ws('-', 1, NULL, 2), concat_ws(',', VARIADIC ARRAY[1, 2]), format('%s|%5I|%-6L|%2$s|%%', 1, 'select', 'a''\'), format('a', VARIADIC NULL::int[]), quote_ident('a B'), quote_literal(1), quote_nullable(NULL)
SELECT md5('a'), sha256('a'), encode(repeat('é', 40)::bytea, 'base64'), decode('w6k=', 'base64'), encode('\x005cff', 'escape'), to_hex(-1), convert_from('\xc3a9', 'UTF8'), get_bit('\x02'::bytea, 1), set_byte('\x00', 0, 257)
SELECT greatest(1, NULL, 2.5), least('b', 'a'), num_nulls(1, NULL), 'B' COLLATE "C" < 'a'
SELECT format('%s')
SELECT chr(0)
SELECT repeat('ab', 2000000000)
-- Patterns
SELECT 'abc' SIMILAR TO '%(b|d)_', 'a.c' NOT SIMILAR TO 'a[.]%', substring('foobar' SIMILAR '%#"o_b#"%' ESCAPE '#'), substring('foobar' FROM 'o(.)b'), 'É' ~* 'é', 'a' !~ '\d', 'a b' ~ '\mb\M', 'ab' ~ '(?<=a)b(?!c)'
SELECT regexp_replace('abab', '(a)(b)', '\2\1\&', 'g'), regexp_replace('aaa', 'a', 'x', 1, 2), regexp_match('weeknights', '(week|wee)(night|knights)'), regexp_split_to_array('a b  c', '\s*'), regexp_count('aXa', 'x', 1, 'i'), regexp_instr('éab', 'a(b)', 1, 1, 1, '', 1), regexp_substr('abcabd', 'ab.', 2)
SELECT regexp_matches('aa bb ab', '(\w)\1', 'g')
SELECT regexp_match('XY1234Z', 'Y*?([0-9]{1,3})'), regexp_match('abc01234xyz', '(?:(.*?)(\d+)(.*)){1,1}'), repeat('a', 5000) ~ '(a*)*b'
SELECT length(regexp_replace(repeat('aa ', 9000), '(\w)\1', 'x', 'g')), 'ab ab' ~ '(^a.) \1', 'abab' ~ '^(a|b)*\1$'
SELECT 'a' ~ '('
SELECT regexp_match('a', 'a', 'g')
-- Numbers
SELECT sqrt(2.0), exp(1.5), ln(10.0), log(2, 1000.0), log(50.0), 2 ^ 0.5, 2.0 ^ -3, 1.1 ^ 2.5, power(-2, 3), cbrt(27), |/ 4, @ -1, sign(-0.5), div(7.5, 2), gcd(12, 18), lcm(1.5, 4), factorial(25), scale(1.50), trim_scale(1.50), width_bucket(5, 0, 10, 4)
SELECT sind(30), cosd(90), tand(45), tand(90), cotd(0), asind(0.5), atan2d(1, 1), degrees(pi()), sinh(0), 5 & 3, 5 | 3, 5 # 3, ~5, 1 << 33, -8::int8 >> 1
SELECT sqrt(-1.0)
SELECT ln(0)
SELECT exp(1000::float8)
SELECT asin(2)
SELECT to_char(-1234.5, 'FM9G999D00MI'), to_char(12, '000th'), to_char(485, 'RN'), to_char(0.000123, '9.9EEEE'), to_char('inf'::float4, '99.99'), to_number('<1,234.50>', '9G999D99PR')
-- Dates and times
SELECT u, extract(epoch FROM date_trunc(u, timestamptz '2021-11-07 06:30:12.345678+00', 'America/New_York')), date_part(u, timestamp '0044-03-15 01:02:03.5 BC'), date_trunc(replace(u, 'week', 'day'), interval '1234 years 7 months 9 days 1:02:03.456') FROM unnest('{milliseconds,second,minute,hour,day,week,month,quarter,year,decade,century,millennium}'::text[]) u
SELECT extract(isodow FROM placed), extract(week FROM placed), extract(julian FROM placed), age(placed, '2023-08-31'), to_char(placed, 'FMDay DDth Mon IYYY-IW Q') FROM orders WHERE id < 99
SELECT date_bin('15 min', timestamp '1999-01-01 10:20', '2001-01-01 00:05'), make_date(-44, 3, 15), make_interval(days => 2, secs => 1.5), make_timestamptz(2020, 6, 1, 0, 0, 0, '+2:'), to_timestamp(1.5), justify_interval('1 mon -1 hour'), isfinite(date 'infinity')
SELECT timestamp '2010-07-01 12:00' AT TIME ZONE 'MSK', timestamptz '2020-07-01 12:00Z' AT TIME ZONE 'Europe/Paris', timestamp '2020-01-01' AT TIME ZONE interval '-3:30', timestamp '2020-01-01' AT TIME ZONE 'UTC+3', (date '2020-01-01', interval '1 day') OVERLAPS (date '2020-01-02', date '2019-01-01')
SELECT to_timestamp('5 Feb 21 3:04:05.6 pm -03', 'DD Mon YY HH:MI:SS.MS am TZH'), to_date('2021-53-7', 'IYYY-IW-ID'), to_date('20200229', 'YYYYMMDD'), to_char(interval '25 hours 3 min', 'HH24:MI HH'), date 'J2451187', date '1999.008'
SELECT interval 'P0001-02-03T04:05:06', interval 'PT2562047788.0152155019444', interval '-9223372036854775808 microseconds', interval '@ 1 millenniums @ 2 s'
SELECT to_date('2021-02-30', 'YYYY-MM-DD')
SELECT to_date('x', 'Mon')
SELECT extract(hour FROM date '2020-01-01')
SELECT date_trunc('fortnight', now())
SELECT now() AT TIME ZONE 'Mars/Olympus'
SELECT (i / (10::numeric ^ 131071))::int FROM generate_series(8 * (10::numeric ^ 131071), 9 * (10::numeric ^ 131071), 10::numeric ^ 131071) a(i)
SELECT interval '2024-02-29'
