import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;

/** The JDBC cases of test_other_drivers.py. Usage: java -cp postgresql.jar Jdbc.java SCENARIO URL */
public class Jdbc {
    static void expect(Object actual, Object expected) {
        if (!Objects.deepEquals(actual, expected)) throw new AssertionError("expected " + expected + ", got " + actual);
    }

    /** The named columns of every row, joined by bars. */
    static List<String> lines(ResultSet rows, String... columns) throws SQLException {
        var lines = new ArrayList<String>();
        while (rows.next()) {
            var line = new StringJoiner("|");
            for (String column : columns) line.add(rows.getString(column));
            lines.add(line.toString());
        }
        return lines;
    }

    static void tables(Connection db) throws SQLException {
        var meta = db.getMetaData();
        expect(meta.getDatabaseMajorVersion(), 15);
        expect(lines(meta.getSchemas(), "TABLE_SCHEM").containsAll(List.of("crm", "shop", "pg_catalog")), true);
        expect(lines(meta.getTables(null, "shop", "%", new String[] {"TABLE", "VIEW"}),
                     "TABLE_NAME", "TABLE_TYPE", "REMARKS"),
               List.of("events|TABLE|null", "orders|TABLE|null", "products|TABLE|Things for sale",
                       "big_orders|VIEW|null"));
    }

    static void columns(Connection db) throws SQLException {
        var meta = db.getMetaData();
        expect(lines(meta.getColumns(null, "shop", "products", "%"),
                     "ORDINAL_POSITION", "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE"),
               List.of("1|id|int4|NO", "2|name|varchar|NO", "3|price|numeric|NO", "4|weight|float8|YES",
                       "5|notes|text|YES", "6|photo|bytea|YES"));
        expect(lines(meta.getColumns(null, "shop", "products", "price"), "COLUMN_SIZE", "DECIMAL_DIGITS", "REMARKS"),
               List.of("10|2|In euros"));
        expect(lines(meta.getColumns(null, "crm", "vips", "name"), "COLUMN_SIZE"), List.of("40"));
    }

    static void keys(Connection db) throws SQLException {
        var meta = db.getMetaData();
        expect(lines(meta.getPrimaryKeys(null, "shop", "orders"), "KEY_SEQ", "COLUMN_NAME"), List.of("1|id"));
        expect(lines(meta.getPrimaryKeys(null, "crm", "tickets"), "KEY_SEQ", "COLUMN_NAME"),
               List.of("1|customer_id", "2|number"));
        expect(lines(meta.getImportedKeys(null, "shop", "orders"),
                     "FK_NAME", "FKCOLUMN_NAME", "PKTABLE_SCHEM", "PKTABLE_NAME", "PKCOLUMN_NAME"),
               List.of("orders_product_fk|product_id|shop|products|id"));
        expect(lines(meta.getIndexInfo(null, "shop", "orders", false, true), "ORDINAL_POSITION", "COLUMN_NAME"),
               List.of("1|id", "1|product_id", "2|due"));
    }

    static void typeInfo(Connection db) throws SQLException {
        var types = lines(db.getMetaData().getTypeInfo(), "TYPE_NAME", "DATA_TYPE");
        for (String type : List.of("int4|" + Types.INTEGER, "numeric|" + Types.NUMERIC, "varchar|" + Types.VARCHAR,
                                   "timestamp|" + Types.TIMESTAMP, "uuid|" + Types.OTHER, "_int4|" + Types.ARRAY)) {
            expect(types.contains(type) ? type : "no such type", type);
        }
        expect(List.of(db.getMetaData().getSQLKeywords().split(",")).contains("ilike"), true);
    }

    /** After five runs the driver names the statement, stops describing it and asks for binary results. */
    static void prepared(Connection db) throws SQLException {
        var query = db.prepareStatement("""
            SELECT o.id, p.price, p.weight, p.photo, o.due, o.placed, c.name, c.vip, c.joined
            FROM shop.orders o JOIN shop.products p ON p.id = o.product_id JOIN crm.customers c ON c.id = o.customer_id
            WHERE o.id = ? AND p.price > ? AND c.name = ? AND o.due <= ? AND o.placed < ? AND p.id = ANY (?)""");
        for (int run = 0; run < 12; run++) {
            query.setLong(1, 1);
            query.setBigDecimal(2, new BigDecimal("19.89"));
            query.setString(3, "Ada");
            query.setObject(4, LocalDate.of(2024, 1, 20));
            query.setTimestamp(5, Timestamp.valueOf("2024-01-15 09:30:01"));
            query.setArray(6, db.createArrayOf("int4", new Integer[] {1, 2}));
            var row = query.executeQuery();
            expect(row.next(), true);
            expect(row.getObject(1), 1L);
            expect(row.getObject(2), new BigDecimal("19.90"));
            expect(row.getObject(3), 1.25);
            expect(row.getBytes(4), new byte[] {0, -1, 16});
            expect(row.getObject(5, LocalDate.class), LocalDate.of(2024, 1, 20));
            expect(row.getObject(6, LocalDateTime.class), LocalDateTime.of(2024, 1, 15, 9, 30));
            expect(row.getObject(7), "Ada");
            expect(row.getObject(8), true);
            expect(row.getTimestamp(9).toInstant(), Instant.parse("2023-01-15T12:00:00Z"));
            expect(row.next(), false);
        }
    }

    /** Two suspended portals on one connection, read in turns. */
    static void fetchSize(Connection db) throws SQLException {
        db.setAutoCommit(false);
        Statement first = db.createStatement(), second = db.createStatement();
        first.setFetchSize(1000);
        second.setFetchSize(777);
        var up = first.executeQuery("SELECT id FROM shop.events ORDER BY id");
        var down = second.executeQuery("SELECT label FROM shop.events ORDER BY id DESC");
        for (int id = 1; id <= 50_000; id++) {
            expect(up.next() && down.next(), true);
            expect(up.getInt(1) + " " + down.getString(1), id + " event " + (50_001 - id));
        }
        expect(up.next() || down.next(), false);
        db.commit();
        first.setMaxRows(2);
        expect(lines(first.executeQuery("SELECT id FROM shop.events ORDER BY id"), "id"), List.of("1", "2"));
    }

    /** The driver looks the table and column numbers of RowDescription up in the catalog. */
    static void resultMetadata(Connection db) throws SQLException {
        var query = db.prepareStatement("SELECT name AS title, price, weight, id + 1 FROM shop.products WHERE id = ?");
        expect(query.getParameterMetaData().getParameterTypeName(1), "int4");
        var meta = query.getMetaData();
        var columns = new ArrayList<String>();
        for (int i = 1; i <= meta.getColumnCount(); i++) {
            columns.add(String.join("|", meta.getColumnLabel(i), meta.getColumnTypeName(i), meta.getTableName(i)));
        }
        expect(columns,
               List.of("title|varchar|products", "price|numeric|products", "weight|float8|products", "?column?|int4|"));
        expect(List.of(meta.getPrecision(1), meta.getPrecision(2), meta.getScale(2)), List.of(40, 10, 2));
        expect(List.of(meta.isNullable(1), meta.isNullable(3)),
               List.of(ResultSetMetaData.columnNoNulls, ResultSetMetaData.columnNullable));
    }

    /** What a connection pool does to a connection before lending it. */
    static void pooled(Connection db) throws SQLException {
        expect(db.isValid(5), true);
        expect(db.getTransactionIsolation(), Connection.TRANSACTION_READ_COMMITTED);
        db.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
        db.setSchema("crm");
        expect(db.getSchema(), "crm");
        db.setReadOnly(true);
        db.setAutoCommit(false);
        expect(lines(db.createStatement().executeQuery(" -- who\n/* why */ (SELECT count(*) FROM customers)"), "count"),
               List.of("4"));
        db.rollback();
    }

    static void login(Connection db) throws SQLException {
        expect(lines(db.createStatement().executeQuery("SELECT current_user"), "current_user"), List.of("ada"));
    }

    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kolkata")); // the driver sends it in the startup message
        try (var db = DriverManager.getConnection(args[1])) {
            Jdbc.class.getDeclaredMethod(args[0], Connection.class).invoke(null, db);
            System.out.println("ok");
        } catch (java.lang.reflect.InvocationTargetException failure) {
            var cause = failure.getCause();
            System.err.println(cause);
            Arrays.stream(cause.getStackTrace()).filter(frame -> frame.getMethodName().equals(args[0]))
                .forEach(frame -> System.err.println("at " + frame));
            System.exit(1);
        }
    }
}
