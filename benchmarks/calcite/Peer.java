import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.calcite.adapter.jdbc.JdbcSchema;
import org.apache.calcite.jdbc.CalciteConnection;
import org.apache.calcite.rel.metadata.DefaultRelMetadataProvider;
import org.apache.calcite.runtime.Hook;
import org.apache.calcite.schema.SchemaPlus;
import org.apache.calcite.tools.Program;
import org.apache.calcite.tools.Programs;
import org.apache.calcite.util.Holder;

/**
 * Calcite over its JDBC adapter. Usage: Peer run|plan JDBC_URL...
 *
 * <p>Each line of input is a query, as a JSON string. Each line of output is its rows, or a string for an error. With
 * "plan", the one row is the seconds from the query's text to its physical plan, so code generation is left out.
 */
public final class Peer {
  private static final class Planned extends RuntimeException {
    final long at = System.nanoTime();
  }

  private static Connection connect(List<String> urls) throws SQLException {
    Properties settings = new Properties();
    settings.put("lex", "MYSQL_ANSI");
    settings.put("conformance", "LENIENT");
    settings.put("fun", "standard,postgresql");
    settings.put("parserFactory", "org.apache.calcite.sql.parser.babel.SqlBabelParserImpl#FACTORY");
    Connection connection = DriverManager.getConnection("jdbc:calcite:", settings);
    SchemaPlus root = connection.unwrap(CalciteConnection.class).getRootSchema();
    for (String url : urls) {
      DataSource source = JdbcSchema.dataSource(url, null, null, null);
      String name = "source" + urls.indexOf(url);
      String schemaName = url.startsWith("jdbc:postgresql") ? "public" : null;
      SchemaPlus schema = root.add(name, JdbcSchema.create(root, name, source, null, schemaName));
      try (Connection direct = source.getConnection();
          ResultSet tables = direct.getMetaData().getTables(direct.getCatalog(), schemaName, "%", new String[] {"TABLE"})) {
        while (tables.next()) {
          String table = tables.getString("TABLE_NAME");
          root.add(table, schema.tables().get(table));
        }
      }
    }
    return connection;
  }

  private static List<List<String>> run(Connection connection, String sql) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement(); ResultSet found = statement.executeQuery(sql)) {
      while (found.next()) {
        List<String> row = new ArrayList<>();
        for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) row.add(found.getString(i));
        rows.add(row);
      }
    }
    return rows;
  }

  private static List<List<Double>> plan(Connection connection, String sql) throws SQLException {
    long start = System.nanoTime();
    try {
      connection.prepareStatement(sql).close();
    } catch (SQLException | RuntimeException failure) {
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        if (cause instanceof Planned planned) return List.of(List.of((planned.at - start) / 1e9));
      }
      throw failure;
    }
    throw new IllegalStateException("the planner was not run");
  }

  /** The standard program, whose Volcano phase has the rules that commute joins and push them through each other. */
  private static void stopAfterPlanning() {
    Program stop = (planner, rel, traits, materializations, lattices) -> {
      throw new Planned();
    };
    Program program = Programs.sequence(Programs.standard(DefaultRelMetadataProvider.INSTANCE), stop);
    Hook.PROGRAM.addThread((Consumer<Holder<Program>>) holder -> holder.set(program));
  }

  public static void main(String[] arguments) throws Exception {
    boolean plansOnly = arguments[0].equals("plan");
    if (plansOnly) stopAfterPlanning();
    Connection connection = connect(List.of(arguments).subList(1, arguments.length));
    ObjectMapper json = new ObjectMapper();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String sql = json.readValue(line, String.class);
      Object answer;
      try {
        answer = plansOnly ? plan(connection, sql) : run(connection, sql);
      } catch (SQLException | RuntimeException | Error failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) cause = cause.getCause();
        answer = cause.toString();
      }
      System.out.println(json.writeValueAsString(answer));
    }
  }
}
