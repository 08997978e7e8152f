-- Made-up customers. The script runs on Postgres and SQLite.
CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  country TEXT NOT NULL
);

INSERT INTO customers VALUES
  (1, 'Sample Bakery', 'FR'),
  (2, 'Sample Bikes', 'DE'),
  (3, 'Sample Books', 'FR'),
  (4, 'Sample Tea House', 'JP'),
  (5, 'Sample Surf Shop', 'BR'),
  (6, 'Test account', 'XX'),
  (7, 'Sample Florist', 'DE');
