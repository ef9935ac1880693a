// Inserts and looks up ids through JDBC. See test_clients.py for the table and the output.
import java.sql.*;
import java.time.OffsetDateTime;
import java.util.UUID;

public class Lookups {
    interface Binder {
        void bind(PreparedStatement statement) throws SQLException;
    }

    static Connection connection;

    static String first(String sql, Binder binder) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            binder.bind(statement);
            try (ResultSet rows = statement.executeQuery()) {
                return rows.next() ? rows.getString(1) : null;
            }
        }
    }

    static void lookUp(String name, String column, String test, Binder binder, String wanted)
            throws SQLException {
        String query = "SELECT " + column + " FROM items WHERE " + column + test;
        // Often enough for the driver to prepare it, and the server to make a generic plan.
        for (int run = 0; run < 12; run++) {
            if (!wanted.equals(first(query, binder)))
                throw new AssertionError(name + " did not find " + wanted);
        }
        System.out.println(column + " " + name + "\t" + first("EXPLAIN " + query, binder));
    }

    static void check(String column, String type, Object value, Binder binder) throws SQLException {
        String id = first("INSERT INTO items (" + column + ") VALUES (?) RETURNING " + column, binder);
        if (value instanceof String && !value.equals(id))
            throw new AssertionError("inserted " + id + " for " + value);
        lookUp(type, column, " = ?", binder, id);
        Array array = connection.createArrayOf(type, new Object[] {value});
        lookUp(type + "[]", column, " = ANY (?)", s -> s.setArray(1, array), id);
    }

    public static void main(String[] arguments) throws SQLException {
        connection = DriverManager.getConnection(arguments[0]);
        for (String column : new String[] {"ulid", "objectid"}) {
            String varchar = first("SELECT " + column + "()", s -> {});
            check(column, "varchar", varchar, s -> s.setString(1, varchar));

            var text = new org.postgresql.util.PGobject();
            text.setType("text");
            text.setValue(first("SELECT " + column + "()", s -> {}));
            check(column, "text", text.getValue(), s -> s.setObject(1, text));
        }
        UUID uuid = UUID.fromString(first("SELECT uuid_v7()", s -> {}));
        check("ulid", "uuid", uuid, s -> s.setObject(1, uuid));

        String future = first("INSERT INTO items VALUES (ulid_at('2100-01-02')) RETURNING ulid", s -> {});
        OffsetDateTime since = OffsetDateTime.parse("2100-01-01T00:00Z");
        lookUp("time", "ulid", " >= ?", s -> s.setObject(1, since), future);
    }
}
