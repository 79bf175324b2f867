import java.sql.*;

// Cancels one statement when a line arrives on standard input, and lets another time out.
public class Cancel {
    public static void main(String[] args) throws Exception {
        try (Connection connection = DriverManager.getConnection("jdbc:mariadb://" + args[0] + "/test?user=root");
             Statement statement = connection.createStatement()) {
            Thread canceller = new Thread(() -> {
                try {
                    System.in.read();
                    statement.cancel();
                } catch (Exception e) {
                    e.printStackTrace();
                }
            });
            canceller.start();
            run(statement, args[1]);
            canceller.join();
            statement.setQueryTimeout(1);
            run(statement, args[1]);
            run(statement, "SELECT 'alive'");
        }
    }

    static void run(Statement statement, String sql) {
        try (ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            System.out.println(rows.getString(1));
        } catch (SQLException e) {
            System.out.println(e.getErrorCode() + " " + e.getSQLState());
        }
    }
}
