-- Made-up orders. The script runs on MySQL, MariaDB and SQLite.
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL,
  placed DATE NOT NULL,
  status VARCHAR(10) NOT NULL,
  total DECIMAL(10, 2) NOT NULL
);

CREATE INDEX orders_by_date ON orders (placed);

INSERT INTO orders VALUES
  (1, 1, '2023-11-14', 'shipped', 120.00),
  (2, 3, '2023-12-30', 'shipped', 45.50),
  (3, 1, '2024-01-01', 'shipped', 310.25),
  (4, 2, '2024-01-19', 'shipped', 89.90),
  (5, 4, '2024-02-02', 'returned', 1250.00),
  (6, 6, '2024-02-29', 'shipped', 1.00),
  (7, 3, '2024-03-11', 'shipped', 640.10),
  (8, 5, '2024-04-05', 'paid', 72.35),
  (9, 2, '2024-05-23', 'paid', 199.99),
  (10, 4, '2024-06-08', 'new', 18.75),
  (11, 1, '2024-06-30', 'new', 505.00),
  (12, 5, '2024-07-15', 'new', 33.30);
