# Tufa in front of a MySQL and a Postgres that hold the sample data. It is for trying out, on one machine.
services:
  shop:
    image: mysql:8.4
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
      MYSQL_DATABASE: shop
      MYSQL_USER: sample
      MYSQL_PASSWORD: ${SAMPLE_PASSWORD:-sample}
    volumes:
      - ../../examples/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1] # While it loads the data, it has only a Unix socket.
      interval: 2s
      retries: 60

  crm:
    image: postgres:15
    environment:
      POSTGRES_DB: crm
      POSTGRES_USER: sample
      POSTGRES_PASSWORD: ${SAMPLE_PASSWORD:-sample}
    volumes:
      - ../../examples/crm.sql:/docker-entrypoint-initdb.d/crm.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 60

  tufa:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    environment:
      SAMPLE_PASSWORD: ${SAMPLE_PASSWORD:-sample}
    volumes:
      - ./tufa.toml:/etc/tufa/tufa.toml:ro
    ports:
      - 127.0.0.1:5433:5433
      - 127.0.0.1:9464:9464
      - 127.0.0.1:50051:50051
    stop_grace_period: 15s
    depends_on:
      shop: {condition: service_healthy}
      crm: {condition: service_healthy}
