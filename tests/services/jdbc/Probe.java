import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

/**
 * Asks what a BI tool asks, and prints the answers as one JSON object. Arguments: URL USER PASSWORD SCHEMA TABLE
 *
 * <p>The table needs an integer column `id`. A call that throws gives {"error": message} in the place of its answer.
 */
public final class Probe {
  private static final Map<String, Object> answers = new LinkedHashMap<>();

  public static void main(String[] arguments) throws SQLException {
    String table = identifier(arguments[3]) + "." + identifier(arguments[4]);
    try (var connection = DriverManager.getConnection(arguments[0], arguments[1], arguments[2])) {
      askForMetadata(connection, arguments[3], arguments[4]);
      ask("prepared", () -> prepared(connection, table));
      ask("cursor", () -> cursor(connection, table));
      ask("timeout", () -> timeout(connection));
      ask("isValidAfterwards", () -> connection.isValid(30));
    }
    System.out.println(json(answers));
  }

  private static void ask(String name, Callable<Object> call) {
    try {
      answers.put(name, call.call());
    } catch (Exception | AssertionError failure) { // the driver throws the latter at a row that it did not expect
      answers.put(name, Map.of("error", failure.getMessage() == null ? failure.toString() : failure.getMessage()));
    }
  }

  private static void askForMetadata(Connection connection, String schema, String table) throws SQLException {
    var meta = connection.getMetaData();
    String[] column = {
      "COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE", "REMARKS"
    };
    String[] key = {"PKTABLE_NAME", "PKCOLUMN_NAME", "FKTABLE_NAME", "FKCOLUMN_NAME"};
    ask("getDatabaseProductName", meta::getDatabaseProductName);
    ask("getDatabaseProductVersion", meta::getDatabaseProductVersion);
    ask("getCatalogs", () -> values(meta.getCatalogs(), "TABLE_CAT"));
    ask("getSchemas", () -> values(meta.getSchemas(), "TABLE_SCHEM"));
    ask("getTableTypes", () -> values(meta.getTableTypes(), "TABLE_TYPE"));
    ask(
        "getTables",
        () -> records(meta.getTables(null, schema, "%", null), "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE", "REMARKS"));
    ask("getColumns", () -> records(meta.getColumns(null, schema, table, "%"), column));
    ask("getPrimaryKeys", () -> records(meta.getPrimaryKeys(null, schema, table), "COLUMN_NAME", "KEY_SEQ", "PK_NAME"));
    ask("getImportedKeys", () -> records(meta.getImportedKeys(null, schema, table), key));
    ask("getExportedKeys", () -> records(meta.getExportedKeys(null, schema, table), key));
    ask(
        "getIndexInfo",
        () -> records(meta.getIndexInfo(null, schema, table, false, true), "INDEX_NAME", "COLUMN_NAME", "NON_UNIQUE"));
    ask("getTypeInfo", () -> values(meta.getTypeInfo(), "TYPE_NAME"));
    ask("getFunctions", () -> values(meta.getFunctions(null, schema, "%"), "FUNCTION_NAME"));
    ask("getProcedures", () -> values(meta.getProcedures(null, schema, "%"), "PROCEDURE_NAME"));
    ask("getSQLKeywords", meta::getSQLKeywords);
    ask("getMaxColumnNameLength", meta::getMaxColumnNameLength);
    ask("getTransactionIsolation", connection::getTransactionIsolation);
    ask("isValid", () -> connection.isValid(30));
  }

  /** The driver names the statement at its fifth execution, and asks for binary results from the sixth. */
  private static Object prepared(Connection connection, String table) throws SQLException {
    var answer = new LinkedHashMap<String, Object>();
    try (var statement = connection.prepareStatement("SELECT * FROM " + table + " WHERE id >= ? ORDER BY id")) {
      for (int execution = 1; execution <= 7; execution++) {
        statement.setInt(1, 0);
        try (var result = statement.executeQuery()) {
          var types = new ArrayList<String>();
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            types.add(result.getMetaData().getColumnTypeName(i));
          }
          var rows = new ArrayList<List<String>>();
          while (result.next()) {
            var row = new ArrayList<String>();
            for (int i = 1; i <= types.size(); i++) {
              row.add(text(result.getObject(i)));
            }
            rows.add(row);
          }
          answer.put("types", types);
          answer.put(execution == 1 ? "first" : "last", rows);
        }
      }
    }
    return answer;
  }

  /** The second query runs after the third row, while the first one's portal is suspended. */
  private static Object cursor(Connection connection, String table) throws SQLException {
    var answer = new LinkedHashMap<String, Object>();
    var ids = new ArrayList<Long>();
    answer.put("ids", ids);
    connection.setAutoCommit(false);
    connection.setReadOnly(true);
    try (var statement = connection.createStatement();
        var second = connection.createStatement()) {
      statement.setFetchSize(2);
      var result = statement.executeQuery("SELECT id FROM " + table + " ORDER BY id");
      while (result.next()) {
        ids.add(result.getLong(1));
        if (ids.size() == 3) {
          answer.put("midway", values(second.executeQuery("SELECT count(*) AS n FROM " + table), "n").get(0));
        }
      }
    } finally {
      connection.setAutoCommit(true); // which commits
      connection.setReadOnly(false);
    }
    return answer;
  }

  /** The SQLState, or null if the query ran to its end. */
  private static String timeout(Connection connection) throws SQLException {
    try (var statement = connection.createStatement()) {
      statement.setQueryTimeout(1);
      try {
        statement.executeQuery("SELECT count(*) FROM generate_series(1, 1000000000000) a");
        return null;
      } catch (SQLException failure) {
        return failure.getSQLState();
      }
    }
  }

  private static List<Map<String, Object>> records(ResultSet result, String... columns) throws SQLException {
    try (result) {
      var records = new ArrayList<Map<String, Object>>();
      while (result.next()) {
        var record = new LinkedHashMap<String, Object>();
        for (String column : columns) {
          record.put(column, result.getObject(column));
        }
        records.add(record);
      }
      return records;
    }
  }

  private static List<Object> values(ResultSet result, String column) throws SQLException {
    return records(result, column).stream().map(record -> record.get(column)).toList();
  }

  private static String text(Object cell) throws SQLException {
    return switch (cell) {
      case byte[] bytes -> HexFormat.of().formatHex(bytes);
      case Array array -> Arrays.deepToString((Object[]) array.getArray());
      case null, default -> String.valueOf(cell);
    };
  }

  private static String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  private static String json(Object value) {
    if (value == null || value instanceof Number || value instanceof Boolean) {
      return String.valueOf(value);
    }
    if (value instanceof Map<?, ?> map) {
      var members = new StringJoiner(", ", "{", "}");
      map.forEach((name, member) -> members.add(json(name) + ": " + json(member)));
      return members.toString();
    }
    if (value instanceof List<?> list) {
      return list.stream().map(Probe::json).toList().toString();
    }
    var quoted = new StringBuilder("\"");
    for (char c : value.toString().toCharArray()) {
      quoted.append(c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x".formatted((int) c) : c);
    }
    return quoted.append('"').toString();
  }
}
