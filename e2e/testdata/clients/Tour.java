import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Prints what a JDBC application sees of schema.sql. Its argument is the URL. */
public class Tour {
    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        try (Connection c = DriverManager.getConnection(args[0])) {
            metadata(c);
        }
        for (String options : List.of("", "&useServerPrepStmts=true", "&rewriteBatchedStatements=true&useCompression=true")) {
            System.out.println("== with " + options);
            try (Connection c = DriverManager.getConnection(args[0] + options); Statement s = c.createStatement()) {
                s.execute("SET time_zone = '+00:00'");
                values(c);
                batches(c);
                limits(c);
                calls(c);
                errors(c);
            }
        }
    }

    static void metadata(Connection c) throws SQLException {
        DatabaseMetaData m = c.getMetaData();
        String db = c.getCatalog();
        try (ResultSet r = c.createStatement().executeQuery("SELECT VERSION()")) {
            r.next();
            System.out.println(m.getDatabaseProductName() + " has one version: " + r.getString(1).equals(m.getDatabaseProductVersion()));
        }
        print("tables", m.getTables(db, null, "%", null));
        print("views", m.getTables(db, null, "%", new String[] {"VIEW"}));
        print("columns", m.getColumns(db, null, "%", "%"));
        print("primary keys", m.getPrimaryKeys(db, null, "readings"));
        print("imported keys", m.getImportedKeys(db, null, "readings"));
        print("exported keys", m.getExportedKeys(db, null, "sites"));
        print("cross reference", m.getCrossReference(db, null, "sites", db, null, "readings"));
        print("indexes", m.getIndexInfo(db, null, "sites", false, true), "CARDINALITY");
        print("row identifier", m.getBestRowIdentifier(db, null, "readings", 0, true));
        print("procedures", m.getProcedures(db, null, "%"));
        print("parameters", m.getProcedureColumns(db, null, "total", "%"));
    }

    static void values(Connection c) throws SQLException {
        for (String query : List.of("SELECT * FROM kinds WHERE id > ? ORDER BY id",
                "SELECT s.code AS place, s.active AS open, r.ts FROM sites s JOIN readings r ON r.site = s.id WHERE s.id > ? ORDER BY r.ts")) {
            try (PreparedStatement p = c.prepareStatement(query)) {
                p.setInt(1, 0);
                ResultSet r = p.executeQuery();
                ResultSetMetaData m = r.getMetaData();
                for (int i = 1; i <= m.getColumnCount(); i++) {
                    System.out.println(List.of(m.getColumnLabel(i), m.getTableName(i), m.getColumnName(i), m.getColumnTypeName(i),
                        m.getColumnClassName(i), m.getPrecision(i), m.getScale(i), m.isNullable(i), m.isSigned(i)));
                }
                print("rows", r);
            }
        }
        print("conditions are numbers", c.createStatement().executeQuery("SELECT id = 1 AS first, 1 AS one, active FROM sites ORDER BY id"));
    }

    static void batches(Connection c) throws SQLException {
        Statement s = c.createStatement();
        s.execute("DROP TABLE IF EXISTS batch");
        s.execute("CREATE TABLE batch (id INT AUTO_INCREMENT PRIMARY KEY, ts TIMESTAMP(3), d DATE, x DECIMAL(20,4), s VARCHAR(20), b BLOB, ok BOOLEAN)");
        c.setAutoCommit(false);
        try (PreparedStatement p = c.prepareStatement("INSERT INTO batch (ts, d, x, s, b, ok) VALUES (?, ?, ?, ?, ?, ?)", Statement.RETURN_GENERATED_KEYS)) {
            for (int i = 0; i < 3000; i++) {
                p.setTimestamp(1, new Timestamp(1707559200050L + i * 1001L));
                p.setDate(2, java.sql.Date.valueOf("2024-02-29"));
                p.setBigDecimal(3, new BigDecimal("9007199254740993.0001").add(BigDecimal.valueOf(i)));
                p.setString(4, i == 1 ? null : "it's \\ 😀 " + i);
                p.setBytes(5, new byte[] {0, '\'', '\\', (byte) i, (byte) 0xff});
                p.setBoolean(6, i % 2 == 0);
                p.addBatch();
            }
            System.out.println("batch " + Arrays.stream(p.executeBatch()).summaryStatistics());
            ResultSet keys = p.getGeneratedKeys();
            System.out.println("first key " + (keys.next() ? keys.getInt(1) : 0));
        }
        Savepoint kept = c.setSavepoint();
        System.out.println("deleted " + s.executeUpdate("DELETE FROM batch WHERE ok"));
        c.rollback(kept);
        c.commit();
        c.setAutoCommit(true);
        print("batched", s.executeQuery("SELECT * FROM batch WHERE id < 4 ORDER BY id"));
        print("totals", s.executeQuery("SELECT COUNT(*), SUM(x), MAX(ts) FROM batch"));
    }

    static void limits(Connection c) throws SQLException {
        try (PreparedStatement p = c.prepareStatement("SELECT * FROM batch")) {
            p.setFetchSize(100);
            System.out.println("streamed " + count(p.executeQuery()));
            p.setMaxRows(7);
            System.out.println("at most " + count(p.executeQuery()));
            p.setMaxRows(0);
            System.out.println("all again " + count(p.executeQuery()));
        }
        Statement updating = c.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE);
        try (ResultSet r = updating.executeQuery("SELECT b.id, b.s AS label FROM batch AS b WHERE id = 2")) {
            r.next();
            r.updateString(2, "edited");
            r.updateRow();
        }
        print("edited", c.createStatement().executeQuery("SELECT s FROM batch WHERE id = 2"));
    }

    static void calls(Connection c) throws SQLException {
        try (CallableStatement call = c.prepareCall("{call total(?, ?)}")) {
            call.setInt(1, 1);
            call.registerOutParameter(2, Types.DECIMAL);
            call.execute();
            System.out.println("total " + call.getBigDecimal(2));
        }
    }

    static void errors(Connection c) {
        for (String wrong : List.of("INSERT INTO kinds (id) VALUES (1)", "SELECT * FROM nowhere", "SELECT nothing FROM sites", "SELEC",
                "INSERT INTO readings (site) VALUES (9)", "UPDATE sites SET code = 'four'", "UPDATE kinds SET d = '2023-02-29'")) {
            try (PreparedStatement p = c.prepareStatement(wrong)) {
                p.execute();
                System.out.println("no error: " + wrong);
            } catch (SQLException e) {
                System.out.println(e.getErrorCode() + " " + e.getSQLState() + " " + e.getClass().getSimpleName());
            }
        }
    }

    static int count(ResultSet r) throws SQLException {
        int rows = 0;
        while (r.next()) rows++;
        return rows;
    }

    static void print(String title, ResultSet r, String... estimates) throws SQLException {
        System.out.println("-- " + title);
        ResultSetMetaData m = r.getMetaData();
        while (r.next()) {
            for (int i = 1; i <= m.getColumnCount(); i++) {
                if (List.of(estimates).contains(m.getColumnLabel(i))) continue;
                Object value = m.getColumnType(i) == Types.TIME ? r.getString(i) : r.getObject(i);
                String text = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(value);
                System.out.print(text.replace("\n", "\\n") + (title.equals("rows") ? "\n" : " | "));
            }
            System.out.println();
        }
    }
}
