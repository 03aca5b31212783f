package dev.baton.internal.support;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats durations for settings and messages. */
public final class Durations {
  private static final Pattern AMOUNT_AND_UNIT = Pattern.compile("(\\d+) *(ns|us|ms|s|m|h|d)");
  private static final Pattern UNSIGNED_ISO_8601 = Pattern.compile("p[0-9dthms.]+");

  private Durations() {}

  /**
   * Parses {@code 0}, a whole number with one of the units {@code ns}, {@code us}, {@code ms},
   * {@code s}, {@code m}, {@code h} and {@code d}, or an ISO 8601 duration such as {@code PT1.5S}.
   * Case and surrounding spaces are ignored. The error names {@code setting} and {@code text}.
   */
  public static Duration parse(String setting, String text) {
    return tryParse(text)
        .orElseThrow(() ->
            new IllegalArgumentException(
                "%s must be 0 or a time with a unit, such as 500ms or 3s, but is %s"
                    .formatted(setting, Escaper.quote(text))));
  }

  /** Like {@link #parse}, but empty for invalid text. Use it where the text can be a secret. */
  public static Optional<Duration> tryParse(String text) {
    String normalized = text.strip().toLowerCase(Locale.ROOT);
    if (normalized.equals("0")) {
      return Optional.of(Duration.ZERO);
    }
    Matcher parts = AMOUNT_AND_UNIT.matcher(normalized);
    try {
      if (parts.matches()) {
        return Optional.of(Duration.of(Long.parseLong(parts.group(1)), parseUnit(parts.group(2))));
      }
      return UNSIGNED_ISO_8601.matcher(normalized).matches()
          ? Optional.of(Duration.parse(normalized))
          : Optional.empty();
    } catch (ArithmeticException | NumberFormatException | DateTimeParseException _) {
      return Optional.empty();
    }
  }

  private static ChronoUnit parseUnit(String unit) {
    return switch (unit) {
      case "ns" -> ChronoUnit.NANOS;
      case "us" -> ChronoUnit.MICROS;
      case "ms" -> ChronoUnit.MILLIS;
      case "s" -> ChronoUnit.SECONDS;
      case "m" -> ChronoUnit.MINUTES;
      case "h" -> ChronoUnit.HOURS;
      default -> ChronoUnit.DAYS;
    };
  }

  /** Returns text such as {@code 250 ms}, {@code 3.2 s}, {@code 5 min} or {@code 4 h}. */
  public static String format(Duration duration) {
    if (duration.toHours() != 0 && duration.toSeconds() % 3600 == 0) {
      return duration.toHours() + " h";
    }
    if (Math.abs(duration.toMinutes()) >= 1) {
      int seconds = Math.abs(duration.toSecondsPart());
      return duration.toMinutes() + " min" + (seconds == 0 ? "" : " " + seconds + " s");
    }
    long millis = duration.toMillis();
    return Math.abs(millis) < 1000
        ? millis + " ms"
        : BigDecimal.valueOf(millis / 100, 1).stripTrailingZeros().toPlainString() + " s";
  }

  /** Returns the shorter duration. */
  public static Duration min(Duration first, Duration second) {
    return first.compareTo(second) <= 0 ? first : second;
  }
}
