-- The Postgres source. client_sample.py adds the rows.
CREATE TABLE customers (
    id integer PRIMARY KEY,
    name varchar(40) NOT NULL,
    email text UNIQUE,
    vip boolean NOT NULL,
    joined timestamptz NOT NULL
);
COMMENT ON TABLE customers IS 'People who buy';
COMMENT ON COLUMN customers.vip IS 'Gets free delivery';
CREATE TABLE tickets (
    number integer,
    customer_id integer CONSTRAINT tickets_customer_fk REFERENCES customers (id),
    "Subject Line" text,
    PRIMARY KEY (customer_id, number)
);
CREATE TABLE samples (
    id integer PRIMARY KEY,
    small smallint,
    big bigint,
    exact numeric,
    single real,
    wide double precision,
    flag boolean,
    words text,
    bytes bytea,
    day date,
    clock time,
    stamp timestamp,
    instant timestamptz,
    span interval,
    token uuid,
    doc jsonb
);
CREATE TABLE lists (id integer PRIMARY KEY, numbers integer[], tags text[]);
CREATE VIEW vips AS SELECT id, name FROM customers WHERE vip;
