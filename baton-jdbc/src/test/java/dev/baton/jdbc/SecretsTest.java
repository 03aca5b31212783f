package dev.baton.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.Baton;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.SqlServer;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** Is isolated because it sets the root logger to the level ALL. */
@Isolated
@Execution(ExecutionMode.SAME_THREAD)
class SecretsTest extends AbstractSqlTest {
  private static final String SECRET = "correct-horse";

  @Test
  void urlPasswordAuthenticatesAndAppearsInNoMessageOrLog() {
    db.execute("DROP USER IF EXISTS password_user");
    String password = "'" + SECRET + "+%'";
    db.execute(
        "CREATE USER password_user "
            + (databaseType.isPostgres() ? "SUPERUSER PASSWORD " : "IDENTIFIED BY ")
            + password);
    if (!databaseType.isPostgres()) {
      db.execute("GRANT ALL ON " + db.database + ".* TO password_user");
    }
    SqlServer server = db.getDatabaseServer();
    String url =
        server.jdbcUrl("127.0.0.1", server.port(), db.database, "password_user")
            + "&grace=0&password="
            + SECRET;
    String start = url.substring(0, url.indexOf("//") + 2);
    String address = "127.0.0.1:" + server.port();
    List<String> badUrls =
        List.of(
            url,
            url + "%zz",
            start + address + "?password=" + SECRET,
            start + address + "/a/b?password=" + SECRET,
            start + "127.0.0.1:port/a?password=" + SECRET,
            start + address + "/a;password=" + SECRET,
            start + "password_user:" + SECRET + "@" + address + "/a");

    String logged =
        captureAllLogs(() -> {
          String good = url + (databaseType == DatabaseType.MARIADB ? "+%" : "%2B%25");
          assertThat(connect(Baton.builder().url(good)).tryAcquire(NAME)).isPresent();
          for (String bad : badUrls) {
            Throwable failure = catchThrowable(() -> connect(Baton.builder().url(bad)));
            assertThat(failure)
                .as(bad)
                .isInstanceOfAny(IllegalArgumentException.class, StoreUnavailableException.class);
            assertThat(Throwables.getStackTrace(failure)).doesNotContain(SECRET);
          }
        });

    assertThat(logged).isNotEmpty().doesNotContain(SECRET);
  }

  private static String captureAllLogs(Runnable work) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(text, new SimpleFormatter());
    handler.setLevel(Level.ALL);
    Logger root = Logger.getLogger("");
    Level before = root.getLevel();
    root.addHandler(handler);
    root.setLevel(Level.ALL);
    try {
      work.run();
    } finally {
      root.setLevel(before);
      root.removeHandler(handler);
      handler.close();
    }
    return text.toString(UTF_8);
  }
}
