-- The MySQL source. client_sample.py adds the rows.
CREATE TABLE products (
    id INT PRIMARY KEY,
    name VARCHAR(40) NOT NULL,
    price DECIMAL(10, 2) NOT NULL COMMENT 'In euros',
    weight DOUBLE,
    notes TEXT,
    photo BLOB
) COMMENT 'Things for sale';
CREATE TABLE orders (
    id BIGINT PRIMARY KEY,
    customer_id INT NOT NULL,
    product_id INT NOT NULL,
    quantity INT NOT NULL,
    due DATE,
    placed DATETIME NOT NULL,
    INDEX orders_by_product (product_id, due),
    CONSTRAINT orders_product_fk FOREIGN KEY (product_id) REFERENCES products (id)
);
CREATE TABLE events (id INT PRIMARY KEY, customer_id INT NOT NULL, label VARCHAR(20) NOT NULL);
CREATE VIEW big_orders AS SELECT id, quantity FROM orders WHERE quantity >= 5;
