"""pg_catalog and information_schema, against a Postgres that has the same tables."""

import contextlib
import socket

import pytest

from answers import ask, connect, failure, rows
from client_sample import run
from gateway import run_gateway, wait_for
from relay import Relay
from servers import Sqlite, free_port

# Every source takes these as they stand.
PORTABLE = [
    """CREATE TABLE parent (a bigint NOT NULL, b bigint NOT NULL, price decimal(10,2), day date NOT NULL,
       PRIMARY KEY (b, a))""",
    """CREATE TABLE child (id bigint NOT NULL PRIMARY KEY, x bigint, y bigint, note text,
       CONSTRAINT child_y_x_fkey FOREIGN KEY (y, x) REFERENCES parent (b, a) ON DELETE CASCADE ON UPDATE SET NULL)""",
    "CREATE INDEX child_by_parent ON child (y, x)",  # Without one in this order, MySQL adds its own for the key.
    "CREATE INDEX child_downwards ON child (x, y DESC)",
    "CREATE VIEW cheap AS SELECT a, price FROM parent WHERE price < 1",
]
OF_POSTGRES = [
    """CREATE TABLE "Odd ""one" (
         "select" char(3) UNIQUE, t time(2), s timestamptz(0), i interval day to second(1), n numeric, v varchar,
         list varchar(4)[], j jsonb, u uuid, f real, ok boolean NOT NULL, bytes bytea)""",
    'CREATE UNIQUE INDEX odd_partial ON "Odd ""one" (lower(v), n) WHERE ok AND n > 0.5',
    'CREATE INDEX odd_gin ON "Odd ""one" USING gin (j)',
    """COMMENT ON TABLE "Odd ""one" IS 'It''s odd'; COMMENT ON COLUMN "Odd ""one".f IS 'é'""",
    "COMMENT ON INDEX odd_gin IS 'For search'; COMMENT ON VIEW cheap IS 'Bargains'",
]
OURS = "IN ('my', 'pg', 'lite')"
RELATIONS = f"pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND nspname {OURS}"


@pytest.fixture(scope="module", autouse=True)
def tables(federation):
    for name, source in federation.sources.items():
        statements = PORTABLE + (OF_POSTGRES if name == "pg" else [])
        source.run(*statements)
        federation.oracle.run(f"SET search_path = {name}", *statements)


@pytest.mark.parametrize(
    "sql",
    [
        f"""SELECT nspname, relname, relkind, relnatts, relhasindex, relhastriggers, relam, c.oid::regclass,
            pg_table_is_visible(c.oid), obj_description(c.oid, 'pg_class'), pg_get_indexdef(c.oid, 0, true),
            pg_get_indexdef(c.oid, 2, true), pg_get_indexdef(c.oid, 9, true) FROM {RELATIONS}""",
        f"""SELECT attrelid::regclass, attname, attnum, atttypid::regtype, atttypmod, attlen, attnotnull, attbyval,
            attalign, attstorage, attcollation, format_type(atttypid, atttypmod), col_description(attrelid, attnum)
            FROM {RELATIONS} JOIN pg_attribute ON attrelid = c.oid WHERE attnum > 0 AND relkind <> 'i'""",
        f"""SELECT indexrelid::regclass, indrelid::regclass, indisunique, indisprimary, indkey, indoption, indkey[0],
            indkey::int[], indkey::text, 2 = ANY (indkey), array_upper(indkey, 1), pg_get_expr(indpred, indrelid, true),
            (information_schema._pg_expandarray(indkey)).* FROM {RELATIONS} JOIN pg_index ON indrelid = c.oid""",
        f"""SELECT conname, conrelid::regclass, contype, conindid::regclass, confrelid::regclass, conkey, confkey,
            confupdtype, confdeltype, confmatchtype, pg_get_constraintdef(k.oid)
            FROM {RELATIONS} JOIN pg_constraint k ON conrelid = c.oid""",
        f"""SELECT objoid::regclass, classoid::regclass, objsubid, description FROM {RELATIONS}
           JOIN pg_description ON objoid = c.oid""",
        f"""SELECT schemaname, tablename, indexname, indexdef FROM pg_indexes WHERE schemaname {OURS}
           AND indexname <> 'odd_partial'""",
        f"SELECT schemaname, tablename, hasindexes FROM pg_tables WHERE schemaname {OURS}",
        f"SELECT schemaname, viewname FROM pg_views WHERE schemaname {OURS}",
        f"SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema {OURS}",
        f"""SELECT to_jsonb(c) - 'table_catalog' - 'udt_catalog' - 'is_updatable' FROM information_schema.columns c
            WHERE table_schema {OURS}""",
        *(
            f"""SELECT to_jsonb(t) - ARRAY['table_catalog', 'constraint_catalog', 'unique_constraint_catalog']
                FROM information_schema.{table} t WHERE constraint_schema {OURS} AND constraint_name !~ 'not_null'"""
            for table in ("table_constraints", "key_column_usage", "referential_constraints", "constraint_column_usage")
        ),
        """SELECT 'child'::regclass, 'PG.child'::regclass, 'pg."Odd ""one"'::regclass, to_regclass('nothing'),
           to_regclass('nowhere.child'), 'lite.child_pkey'::text::regclass, 0::regclass, 7::regclass,
           'pg_class'::regclass::int,
           'int'::regtype, 'timestamp(3) with time zone[]'::regtype, to_regtype('nothing'), 'pg'::regnamespace,
           'array_in'::regproc, 'lower(text)'::regprocedure, pg_typeof(1.0), pg_typeof('a'::varchar),
           pg_typeof(NULL)""",
        """SELECT 'trigger'::regtype, 'pg_catalog.timetz'::regtype, format_type(869, NULL), ('_a'::name)[0],
           'r'::"char"::int,
           pg_indexam_has_property(403, 'can_order'), pg_index_column_has_property('child_by_parent', 2, 'desc'),
           ARRAY(SELECT unnest::regoper::varchar FROM unnest(NULL::oid[]))""",
        "SELECT name, setting, vartype, unit FROM pg_show_all_settings() WHERE name = 'statement_timeout'",
        "SELECT * FROM pg_timezone_names WHERE name IN ('Europe/Paris', 'Australia/Sydney', 'Asia/Kolkata')",
        f"""SELECT ev_class::regclass, ev_type, pg_get_viewdef(c.oid) > '' FROM {RELATIONS}
           JOIN pg_rewrite ON ev_class = c.oid""",
        *(
            f"SELECT relid::regclass, schemaname FROM {view} WHERE schemaname {OURS}"
            for view in ("pg_stat_user_tables", "pg_statio_all_tables", "pg_stat_user_indexes")
        ),
        "SELECT 'nothing'::regclass",
        "SELECT 'nowhere.child'::regclass",
        "SELECT 'nothing'::regtype",
        "SELECT 4294967296::oid",
        "SELECT 'x'::oid",
        """SELECT (-1)::oid, 1::oid < (-1)::oid, 4294967295::oid::int4, to_json(1::oid), to_json('1 2'::int2vector),
           'abc'::"char", repeat('é', 40)::name, repeat('a', 70)::name = repeat('a', 70)::varchar, max(1::oid)""",
        """SELECT format_type(t, m) FROM unnest('{0,1,1042,1014,1083,1186,1700,18}'::oid[]) t,
           unnest('{NULL,-1,5}'::int[]) m WHERE (t, m) IS DISTINCT FROM (1186, 5) AND (t, m) IS DISTINCT FROM (18,
           5)""",
        "SELECT * FROM pg_get_keywords()",
        """SELECT pg_size_pretty(n::int8 * s) FROM unnest('{0,10239,10240,20971007,1e12,1e18}'::numeric[]) n,
           unnest('{1,-1}'::int[]) s""",
        """SELECT current_schema, current_schemas(true), parse_ident('A."b.c"'), parse_ident('f(x)', false),
           pg_encoding_to_char(6), pg_is_in_recovery(), pg_sleep(0), pg_get_userbyid(7)""",
        "SELECT parse_ident('a b')",
        """SELECT has_table_privilege('child', 'select'), has_table_privilege(current_user, 7, 'SELECT'),
           has_column_privilege('pg.child', 'x', 'insert, select'), has_column_privilege('child'::regclass, 9::int2,
           'select'),
           has_any_column_privilege(current_user, '"my"."child"', 'SELECT'), has_schema_privilege('pg', 'usage'),
           has_database_privilege(current_database(), 'connect'), pg_has_role(10, 'usage')""",
        "SELECT has_table_privilege('child', 'juggle')",
        "SELECT has_table_privilege('nobody', 'child', 'select')",
        "SELECT tableoid::regclass, xmin IS NULL, n.nspname FROM pg_namespace n WHERE oid = '11'",
        "SELECT count(*) FROM pg_partition_ancestors('child'), pg_rewrite WHERE pg_get_ruledef(0) IS NULL",
        # The catalog's own types must never reach a source, whose OIDs are others.
        "SELECT 'my.child'::regclass, 'r'::\"char\", count(*) FROM pg.child",
        """SELECT c.oid::regclass, count(p.id) FROM pg_class c LEFT JOIN pg.child p ON p.note = relname
           WHERE relname = 'cheap' GROUP BY 1""",
    ],
)
def test_same_as_postgres(federation, sql):
    federation.check(sql)


def test_types_are_postgres_own(federation):
    sql = """SELECT oid, typname, typlen, typbyval, typtype, typcategory, typispreferred, typelem, typarray, typinput,
        typoutput, typreceive, typsend, typalign, typstorage, typcollation FROM pg_type"""
    ours = set(federation.rows(f"{sql} WHERE typinput <> 0 AND typname !~ 'geometry'"))
    assert len(ours) > 60 and ours - set(rows(federation.reference, sql)) == set()
    assert federation.rows("SELECT typname FROM pg_type WHERE typreceive NOT IN (SELECT oid FROM pg_proc)") == [
        ("any",),
        ("anyelement",),
        ("internal",),
    ]
    federation.check("SELECT oid, typlen, typtype, typcategory, typarray FROM pg_type WHERE typname = 'internal'")


def test_operators_have_postgres_results(federation):
    sql = "SELECT oprname, oprkind, oprleft::regtype, oprright::regtype, oprresult::regtype FROM pg_operator"
    ours, theirs = (
        {row[:4]: row[4] for row in found} for found in (federation.rows(sql), rows(federation.reference, sql))
    )
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 200 and {key: ours[key] for key in shared} == {key: theirs[key] for key in shared}


def test_every_system_table_has_postgres_columns_and_can_be_read(federation):
    sql = """SELECT table_schema || '.' || table_name, array_agg(column_name::text ORDER BY ordinal_position)
        FROM information_schema.columns WHERE table_schema ~ '^(pg_catalog|information_schema)$'
        AND table_name !~ '^_' GROUP BY 1"""
    for table, _ in federation.check(sql).rows:
        assert ask(federation.client, f"SELECT * FROM {table}").sqlstate is None


@pytest.mark.parametrize("command", [r"\d my.*", r"\d pg.*one", r"\d lite.*", r"\dt", r"\dv *.cheap", r"\di pg.*"])
def test_psql_describes_as_for_postgres(federation, command):
    def shown(port, database):
        return run("psql", "-X", f"postgresql://postgres@127.0.0.1:{port}/{database}", "-c", command).stdout

    assert shown(federation.gateway.port, "any") == shown(federation.oracle.port, federation.oracle.name)


def test_nothing_but_reading_is_granted(federation):
    sql = "SELECT has_table_privilege('child', 'insert'), has_schema_privilege('pg', 'create')"
    assert federation.rows(sql) == [("f", "f")]


def test_name_may_start_with_the_database(federation):
    assert federation.rows("SELECT count(tufa.my.child.id), 'tufa.my.child'::regclass FROM tufa.my.child") == [
        ("0", "child")
    ]
    assert failure(federation.client, "SELECT FROM other.my.child").sqlstate == "42P01"


def test_oids_are_the_same_in_another_gateway(federation):
    sql = f"""SELECT c.oid, relname, n.oid, k.oid
        FROM {RELATIONS} LEFT JOIN pg_constraint k ON conrelid = c.oid ORDER BY 1, 4"""
    sources = {name: {"url": source.url} for name, source in reversed(federation.sources.items())}
    with run_gateway(sources) as gateway, connect(gateway.url) as client:
        table = client.execute("SELECT x FROM my.child").pgresult.ftable(0)
        assert rows(client, sql) == federation.rows(sql)
        assert rows(client, f"SELECT {table}::regclass") == [("my.child",)]


def test_views_of_tufa_are_listed(federation):
    sources = {"my": {"url": federation.sources["my"].url}}
    views = {"notes": "SELECT id, upper(note), 'notes'::regclass FROM child", "broken": "TABLE nothing"}
    with run_gateway(sources, views) as gateway, connect(gateway.url) as client, warnings_of(client) as warnings:
        client.execute("CREATE TEMP VIEW mine (n) AS SELECT id FROM public.notes")
        assert rows(
            client,
            """SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns
               WHERE table_schema IN ('public', 'pg_temp') ORDER BY 1, 2, ordinal_position""",
        ) == [
            ("pg_temp", "mine", "n", "bigint"),
            ("public", "notes", "id", "bigint"),
            ("public", "notes", "upper", "text"),
            ("public", "notes", "regclass", "regclass"),
        ]
        assert set(warnings) == {'the columns of view "broken" are not listed'}
        assert rows(client, "SELECT pg_get_viewdef('mine')") == [(" SELECT id FROM public.notes;",)]


def test_what_only_mysql_and_postgres_allow(mysql, postgres):
    my, pg = mysql.create_database("odd_catalog"), postgres.create_database("odd_catalog")
    my.run(
        *(f"CREATE TABLE {name} (n int PRIMARY KEY, doc json, wide longtext, UNIQUE KEY twin (n))" for name in "ab"),
        "CREATE TABLE a_pkey (n int, words text, KEY b (n), FULLTEXT KEY words (words))",
    )
    pg.run(
        "CREATE DOMAIN code AS varchar(3); CREATE DOMAIN inner_code AS code; CREATE TYPE mood AS ENUM ('ok')",
        "CREATE TABLE t (gone int, c inner_code, m mood, o oid PRIMARY KEY); ALTER TABLE t DROP gone",
    )
    with run_gateway({"my": {"url": my.url}, "pg": {"url": pg.url}}) as gateway, connect(gateway.url) as client:
        assert rows(client, "SELECT string_agg(indexname, ' ' ORDER BY indexname) FROM pg_indexes") == [
            ("a_pkey1 a_pkey_b a_twin b_pkey b_twin t_pkey words",)
        ]
        for table in ("my.a", "pg.t"):
            listed = rows(
                client,
                f"""SELECT attname, atttypid, atttypmod FROM pg_attribute
                   WHERE attrelid = '{table}'::regclass ORDER BY attnum""",
            )
            assert listed == [tuple(map(str, column)) for column in ask(client, f"TABLE {table}").columns]
        assert rows(client, "SELECT conkey FROM pg_constraint WHERE conname = 't_pkey'") == [("{3}",)]


def test_awkward_keys_and_names(mysql, tmp_path):
    my, lite, long = mysql.create_database("awkward_keys"), Sqlite(tmp_path / "lite.db"), "n" * 64
    my.run(
        f"CREATE TABLE {long} ({long} int PRIMARY KEY)",
        f"CREATE TABLE b (x int, CONSTRAINT cx UNIQUE (x), CONSTRAINT cx FOREIGN KEY (x) REFERENCES {long} ({long}))",
    )
    lite.run("CREATE TABLE P (Id integer PRIMARY KEY)", "CREATE TABLE c (x REFERENCES p)", 'CREATE TABLE "" (n)')
    with run_gateway({"my": {"url": my.url}, "lite": {"url": lite.url}}) as gateway, connect(gateway.url) as client:
        keys = "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE contype <> 'p' ORDER BY 1"
        assert rows(client, keys) == [
            ("c_x_fkey", 'FOREIGN KEY (x) REFERENCES "P"("Id")'),
            ("cx", "UNIQUE (x)"),
            ("cx_fkey", f"FOREIGN KEY (x) REFERENCES {long}({long})"),
        ]
        assert rows(client, f'SELECT count("{long}") FROM my."{long}"') == [("0",)]
        readable = """SELECT bool_and(has_table_privilege(format('%I.%I', schemaname, tablename), 'select'))
            FROM pg_tables"""
        assert rows(client, readable) == [("t",)]


def test_pg_dump_copies_a_source(federation, postgres):
    copy = postgres.create_database("dumped")
    federation.add_table("my", "dumped", "id bigint PRIMARY KEY, note text", [(1, "a\tb"), (2, None)])
    federation.rows("TABLE my.dumped")  # It is newer than the listing.
    script = run("pg_dump", "--no-owner", "--table=my.dumped", federation.gateway.url).stdout
    run("psql", "-Xq", "-vON_ERROR_STOP=1", copy.url, stdin="CREATE SCHEMA my;\n" + script)
    assert copy.run("TABLE my.dumped") == [(1, "a\tb"), (2, None)]


def test_new_table_is_listed_once_it_has_been_named(federation):
    source = federation.sources["lite"]
    with run_gateway({"lite": {"url": source.url}}) as gateway, connect(gateway.url) as client:
        for table, naming in (("first", "TABLE first"), ("second", "SELECT 'second'::regclass")):
            listed = f"SELECT count(*) FROM pg_tables WHERE tablename = '{table}'"
            assert rows(client, listed) == [("0",)]
            source.run(f"CREATE TABLE {table} (n int)")
            client.execute(naming)
            assert rows(client, listed) == [("1",)]
    source.run("DROP TABLE first", "DROP TABLE second")


@contextlib.contextmanager
def warnings_of(client):
    warnings = []
    client.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    yield warnings


LISTED = (
    "SELECT DISTINCT schemaname FROM pg_tables WHERE schemaname <> ALL ('{pg_catalog,information_schema}') ORDER BY 1"
)


def test_sources_that_are_down_or_hang_leave_the_others_listed(federation):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sources = {
            "down": {"url": f"mysql://root@127.0.0.1:{free_port()}/x"},
            "silent": {"url": f"postgresql://postgres@127.0.0.1:{silent.getsockname()[1]}/x"},
            "my": {"url": federation.sources["my"].url},
        }
        with run_gateway(sources) as gateway, connect(gateway.url) as client, warnings_of(client) as warnings:
            assert rows(client, "SELECT count(*) > 0, 'my.child'::regclass::oid > 0 FROM pg_type, pg_namespace")[0] == (
                "t",
                "t",
            )
            warnings.clear()
            assert rows(client, LISTED) == [("my",)]
            assert warnings == [f'the tables of source "{name}" are not listed' for name in ("down", "silent")]
            assert failure(client, "SELECT to_regclass('down.t')").sqlstate == "08001"
            silent.close()


def test_last_listing_stands_while_its_source_is_down(federation):
    source = federation.sources["pg"]
    with Relay(source.port) as relay:
        keys = {"url": source.url.replace(str(source.port), str(relay.port)), "catalog_ttl": "0s"}
        with run_gateway({"pg": keys}) as gateway, connect(gateway.url) as client, warnings_of(client) as warnings:
            assert (rows(client, LISTED), warnings) == ([("pg",)], [])
            relay.is_down = True
            relay.cut()
            assert (rows(client, LISTED), warnings) == (
                [("pg",)],
                ['the tables of source "pg" are listed as they last were'],
            )
            relay.is_down = False
            wait_for(
                "the source to be listed afresh", lambda: (warnings.clear(), rows(client, LISTED), not warnings)[-1]
            )


@pytest.mark.parametrize("kind", ["mysql", "postgres"])
def test_many_tables_are_listed_with_a_few_statements(kind, mysql, postgres):
    source = {"mysql": mysql, "postgres": postgres}[kind].create_database("crowded")
    source.run(*(f"CREATE TABLE t{n} (id int PRIMARY KEY, doc json)" for n in range(200)))
    with Relay(source.port) as relay:
        url = source.url.replace(str(source.port), str(relay.port))
        with run_gateway({"s": {"url": url}}) as gateway, connect(gateway.url) as client:
            columns = (
                "SELECT count(*) FROM information_schema.columns WHERE table_schema = 's' AND data_type LIKE 'json%'"
            )
            assert rows(client, columns) == [("200",)]
            requests = relay.requests
            assert rows(client, "SELECT count(*) FROM pg_indexes") == [("200",)]
            assert relay.requests == requests < 40
