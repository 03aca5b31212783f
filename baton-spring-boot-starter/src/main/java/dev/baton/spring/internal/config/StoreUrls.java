package dev.baton.spring.internal.config;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Edits of a store URL that need no knowledge of its store's full syntax. */
final class StoreUrls {
  private static final Pattern SCHEME = Pattern.compile("(?i)(jdbc:)?[a-z][a-z0-9+.-]*:");
  private static final Pattern HOSTS_AND_PATH =
      Pattern.compile(
          "(?s)(?<scheme>[\\w:+.-]+://)(?:[^/?#]*@)?(?<hosts>[\\w.,:\\[\\]-]+(?:/[\\w./-]*)?)(?:[?#][^@]*)?");

  private StoreUrls() {}

  /** Keeps the scheme, hosts and path. Of a URL in any other syntax, keeps only the scheme. */
  static String redact(String url) {
    Matcher parts = HOSTS_AND_PATH.matcher(url);
    if (parts.matches()) {
      return parts.group("scheme") + parts.group("hosts");
    }
    Matcher scheme = SCHEME.matcher(url);
    return scheme.lookingAt() ? scheme.group() : "";
  }

  /** Only a Redis or JDBC URL gets the option, so a test profile can change the URL alone. */
  static String withGrace(String url, @Nullable Duration grace) {
    boolean isJdbc = StringUtils.startsWithIgnoreCase(url, "jdbc:");
    if (grace == null || !(isJdbc || StringUtils.startsWithIgnoreCase(url, "redis"))) {
      return url;
    }
    // A JDBC URL has no fragment, and its password may contain a #.
    String[] parts = isJdbc ? new String[] {url} : url.split("(?=#)", 2);
    String option = (parts[0].contains("?") ? "&" : "?") + "grace=" + grace.toMillis() + "ms";
    return parts[0] + option + (parts.length > 1 ? parts[1] : "");
  }
}
