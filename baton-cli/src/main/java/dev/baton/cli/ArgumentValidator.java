package dev.baton.cli;

import dev.baton.internal.support.Durations;
import java.time.Duration;
import java.util.regex.Pattern;

/** Validates arguments. No message quotes one, because any may be a URL with a password. */
final class ArgumentValidator {
  private static final char REPLACEMENT_CHARACTER = 0xFFFD;
  private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

  private ArgumentValidator() {}

  /** The JVM replaces bytes that the locale cannot decode, which would change a name or command. */
  static String requireDecoded(String source, String text) {
    if (text.indexOf(REPLACEMENT_CHARACTER) >= 0) {
      throw new IllegalArgumentException(
          "%s is not text in this locale's encoding, %s. Write it in UTF-8 and set a UTF-8 locale, as with LC_ALL=C.UTF-8."
              .formatted(source, System.getProperty("native.encoding")));
    }
    return text;
  }

  static Duration parseDuration(String option, String text) {
    return Durations.tryParse(text)
        .orElseThrow(() ->
            new IllegalArgumentException(
                option + " must be 0 or a time with a unit, such as 500ms or 3s"));
  }

  static long parseNumber(String option, String text) {
    if (!NUMBER.matcher(text.strip()).matches()) {
      throw new IllegalArgumentException(option + " must be a whole number of up to 18 digits");
    }
    return Long.parseLong(text.strip());
  }
}
