import java.sql.*;

/** Logs in with each URL, and prints the version of TLS or the number of the error. */
public class Login {
    public static void main(String[] urls) {
        for (String url : urls) {
            try (Connection c = DriverManager.getConnection(url); ResultSet r = c.createStatement().executeQuery("SHOW STATUS LIKE 'Ssl_version'")) {
                r.next();
                System.out.println("in " + r.getString(2));
            } catch (SQLException e) {
                System.out.println(e.getErrorCode());
            }
        }
    }
}
