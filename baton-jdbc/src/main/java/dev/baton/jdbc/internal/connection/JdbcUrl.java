package dev.baton.jdbc.internal.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.internal.support.Durations;
import dev.baton.jdbc.dns.DnsSocketFactory;
import dev.baton.spi.StoreSettings;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A JDBC URL, its driver, and the secrets in it, which must not appear in any message. */
public final class JdbcUrl implements ConnectionSource {
  private static final Pattern PREFIX = Pattern.compile("jdbc:(\\w+):", Pattern.CASE_INSENSITIVE);
  private static final Pattern SECRET =
      Pattern.compile("(?i)(?<=password=)[^&;)]+|(?<=//[^/:@?(\\[]{0,64}:)(?!\\d+[/?,])[^@]+(?=@)");
  private static final Pattern PASSWORD_OPTION = Pattern.compile("(?is)(\\w*password\\d?)=(.*)");
  private static final Pattern GRACE_OPTION = Pattern.compile("(?is)grace=(.*)");
  private static final Map<String, String> DRIVER_ARTIFACTS =
      Map.of(
          "postgresql", "org.postgresql:postgresql",
          "mariadb", "org.mariadb.jdbc:mariadb-java-client",
          "mysql", "com.mysql:mysql-connector-j");

  private final String url;
  private final Driver driver;
  private final List<String> secrets;
  private @Nullable Duration grace;

  /** Options in the URL itself override these. */
  private final Properties properties = new Properties();

  public JdbcUrl(StoreSettings settings) {
    Matcher prefix = PREFIX.matcher(settings.url());
    String subprotocol = prefix.lookingAt() ? prefix.group(1).toLowerCase(Locale.ROOT) : "";
    if (!DRIVER_ARTIFACTS.containsKey(subprotocol)) {
      throw new IllegalArgumentException(
          "A JDBC URL must start with jdbc:postgresql:, jdbc:mysql: or jdbc:mariadb:");
    }
    url =
        extractOptions(
            "jdbc:" + subprotocol + ":" + settings.url().substring(prefix.end()), subprotocol);
    secrets = SECRET.matcher(url).results().map(MatchResult::group).toList();
    if (!secrets.isEmpty() && !subprotocol.equals("mysql")) {
      throw new IllegalArgumentException(
          "This driver takes a password only as an option: jdbc:%s://host/database?user=…&password=…"
              .formatted(subprotocol));
    }
    try {
      // DriverManager passes this URL to every registered driver, which may log it.
      driver = DriverManager.getDriver(SECRET.matcher(url).replaceAll("x"));
    } catch (SQLException _) {
      throw new IllegalArgumentException(
          "No JDBC driver accepts the URL. Add the dependency %s, and write the URL like jdbc:%s://host/database?user=…&password=…"
              .formatted(DRIVER_ARTIFACTS.get(subprotocol), subprotocol));
    }
    // By default, no driver times out on an unresponsive server. PostgreSQL's unit is seconds.
    long millis = settings.storeTimeout().toMillis();
    String timeout =
        Long.toString(subprotocol.equals("postgresql") ? Math.ceilDiv(millis, 1000) : millis);
    properties.setProperty("connectTimeout", timeout);
    properties.setProperty("socketTimeout", timeout);
    if (subprotocol.equals("postgresql")) {
      // PgBouncer before 1.24 does not support prepared statements by default.
      properties.setProperty("prepareThreshold", "0");
      properties.setProperty("ApplicationName", "Baton");
    }
  }

  @Override
  public Connection connect() throws SQLException {
    Connection connection =
        driver.connect(
            DnsSocketFactory.addToUrl(url, driver, properties), (Properties) properties.clone());
    if (url.startsWith("jdbc:postgresql:") && !url.contains("prepareThreshold=")) {
      PostgresDriver.enablePreparedStatementsUnlessPooled(connection);
    }
    return connection;
  }

  /** Returns the value of the option {@code grace}, if the URL has it. */
  public @Nullable Duration getGrace() {
    return grace;
  }

  /**
   * Removes Baton's own option. Moves password options into {@link #properties}, because
   * PostgreSQL's driver logs its URL.
   */
  private String extractOptions(String fullUrl, String subprotocol) {
    String[] parts = fullUrl.split("\\?", 2);
    if (parts.length == 1) {
      return fullUrl;
    }
    StringJoiner remainingUrl = new StringJoiner("&", parts[0] + "?", "").setEmptyValue(parts[0]);
    for (String option : parts[1].split("&", -1)) {
      Matcher password = PASSWORD_OPTION.matcher(option);
      Matcher graceOption = GRACE_OPTION.matcher(option);
      if (graceOption.matches()) {
        grace = parseGrace(graceOption.group(1));
      } else if (password.matches()) {
        // MariaDB's driver does not percent-decode option values.
        String value = password.group(2);
        properties.setProperty(
            password.group(1), subprotocol.equals("mariadb") ? value : decodePassword(value));
      } else {
        remainingUrl.add(option);
      }
    }
    return remainingUrl.toString();
  }

  /** The message omits {@code value}, which in a mistyped URL can include the password. */
  private static Duration parseGrace(String value) {
    return Durations.tryParse(value)
        .orElseThrow(() ->
            new IllegalArgumentException(
                "A JDBC URL must set grace to 0 or a duration with a unit, such as 15s"));
  }

  private static String decodePassword(String password) {
    try {
      return URLDecoder.decode(password, UTF_8);
    } catch (IllegalArgumentException _) {
      // Its message quotes the password, so it must not become the cause.
      throw new IllegalArgumentException("Write a % in the URL's password as %25");
    }
  }

  /**
   * Returns {@code failure}, or a redacted copy if the driver quoted a URL that it cannot parse.
   */
  @Override
  public Throwable redactSecrets(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (secrets.stream().anyMatch(String.valueOf(cause.getMessage())::contains)) {
        String message = String.valueOf(failure.getMessage());
        for (String secret : secrets) {
          message = message.replace(secret, "***");
        }
        return new SQLException(message);
      }
    }
    return failure;
  }
}
