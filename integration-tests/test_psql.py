from client_sample import EVENTS, SPENDING, expect, expect_lines, run, value


def psql(server, *script: str, check: bool = True) -> str:
    """What psql prints, errors last, with columns joined by bars."""
    done = run("psql", "-XAq", f"-vON_ERROR_STOP={int(check)}", server.url, stdin="\n".join(script), check=check)
    return done.stdout + done.stderr


def test_databases_and_schemas(server):
    with server.connect() as db:
        database = value(db, "SELECT current_database()")
    expect_lines(psql(server, r"\l"), rf"{database}\|[^|]+\|UTF8\|.*")
    expect_lines(psql(server, r"\dn"), r"crm\|.+", r"shop\|.+")


def test_any_database_and_user(server):
    url = f"postgresql://analyst@127.0.0.1:{server.port}/anything"
    expect(run("psql", "-XAt", url, "-c", "SELECT current_user, count(*) FROM shop.orders").stdout, "analyst|5\n")


def test_relations(server):
    def listed(command: str) -> list[str]:
        return [" ".join(line.split("|")[:3]) for line in psql(server, r"\t", command).splitlines()]

    expect(listed(r"\dt shop.*"), ["shop events table", "shop orders table", "shop products table"])
    expect(listed(r"\dv (crm|shop).*"), ["crm vips view", "shop big_orders view"])
    expect(listed(r"\di shop.orders_by*"), ["shop orders_by_product index"])


def test_describe_mysql_table(server):
    expect_lines(
        psql(server, r"\d shop.orders"),
        'Table "shop.orders"',
        r"id\|bigint\|\|not null\|",
        r"due\|date\|\|\|",
        r"placed\|timestamp without time zone\|\|not null\|",
        r'"\w+" PRIMARY KEY, btree \(id\)',
        r'"orders_by_product" btree \(product_id, due\)',
        r'"orders_product_fk" FOREIGN KEY \(product_id\) REFERENCES (shop\.)?products\(id\).*',
    )


def test_describe_postgres_table(server):
    expect_lines(
        psql(server, r"\d crm.customers", r"\d crm.tickets"),
        r"name\|character varying\(40\)\|\|not null\|",
        r"joined\|timestamp with time zone\|\|not null\|",
        r'"customers_email_key" UNIQUE.* btree \(email\)',
        "Referenced by:",
        r'TABLE "(crm\.)?tickets" CONSTRAINT "tickets_customer_fk" FOREIGN KEY \(customer_id\) .*',
        r"Subject Line\|text\|\|\|",
        r'"tickets_pkey" PRIMARY KEY, btree \(customer_id, number\)',
    )


def test_describe_verbose(server):
    expect_lines(psql(server, r"\d+ shop.products"), r"price\|numeric\(10,2\)\|\|not null\|.*\|In euros")
    expect_lines(psql(server, r"\dt+ crm.*"), r"crm\|customers\|table\|.*\|People who buy")
    expect_lines(psql(server, r"\d+ shop.big_orders"), 'View "shop.big_orders"', r"quantity\|integer\|.*")


def test_other_listings(server):
    """Things a source does not show must come back as empty lists, not as errors."""
    for command in ("df shop.*", "da shop.*", "ds shop.*", "dm shop.*", "dE shop.*", "dT shop.*", "dD shop.*", "dx x"):
        expect([command, psql(server, r"\t", "\\" + command)], [command, ""])
    expect_lines(psql(server, r"\du"), r"postgres\|.*")
    expect_lines(psql(server, r"\dp shop.orders"), r"shop\|orders\|table\|.*")


def test_copy_csv(server):
    expect(
        psql(server, r"\copy (SELECT * FROM shop.products ORDER BY id) TO STDOUT WITH CSV HEADER"),
        'id,name,price,weight,notes,photo\n1,Kettle,19.90,1.25,"Boils, ""fast""",\\x00ff10\n'
        '2,Café ☕,0.05,0.1,"two\nlines\tand a \\",\\x\n3,Piano,10000.00,,,\n4,Spoon,2.50,1e-07,"",\n',
    )


def test_multiple_statements(server):
    """One message: every result is sent, an error drops the rest, and a syntax error drops it all."""

    def send(text: str) -> list:
        done = run("psql", "-XAt", "-vVERBOSITY=sqlstate", server.url, "-c", text, check=False)
        return [done.stdout.splitlines(), done.stderr.split()]

    expect(send("SET search_path = crm; SELECT ';';; SELECT count(*) FROM vips -- ;"), [["SET", ";", "2"], []])
    expect(send("SELECT 1; SELECT * FROM shop.missing; SELECT 3"), [["1"], ["ERROR:", "42P01"]])
    expect(send("SELECT 1; SELEKT 2"), [[], ["ERROR:", "42601"]])


def test_fetch_count(server):
    text = psql(server, r"\t", r"\set FETCH_COUNT 1000", "SELECT id, label FROM shop.events ORDER BY id;")
    expect(text.splitlines(), [f"{n}|{label}" for n, _, label in EVENTS])


def test_gdesc(server):
    query = "SELECT name, price, price * 2 AS twice, count(*) OVER (), 'x' FROM shop.products"
    expect(
        psql(server, r"\t", query, r"\gdesc").splitlines(),
        ["name|character varying(40)", "price|numeric(10,2)", "twice|numeric", "count|bigint", "?column?|text"],
    )


def test_error_position(server):
    """The position counts characters, not bytes."""
    text = psql(server, r"\set VERBOSITY verbose", "SELECT 'éé', nmae FROM shop.products;", check=False)
    expect(
        text.splitlines()[:3],
        [
            'ERROR:  42703: column "nmae" does not exist',
            "LINE 1: SELECT 'éé', nmae FROM shop.products;",
            "                     ^",
        ],
    )


def test_explain(server):
    for explain in ("EXPLAIN", "EXPLAIN ANALYZE"):
        expect_lines(psql(server, f"{explain} {SPENDING};"), "QUERY PLAN", ".*orders.*", ".*customers.*")
