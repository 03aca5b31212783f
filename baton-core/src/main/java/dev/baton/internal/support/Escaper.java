package dev.baton.internal.support;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Escapes user-supplied text for messages and logs. */
public final class Escaper {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private Escaper() {}

  /** Escapes backslashes, line breaks and terminal control characters. */
  public static String escape(String text) {
    return UNPRINTABLE
        .matcher(text.replace("\\", "\\\\"))
        .replaceAll(
            match -> Matcher.quoteReplacement("\\u%04x".formatted(match.group().codePointAt(0))));
  }

  /** Like {@link #escape}, but also escapes double quotes and encloses the text in them. */
  public static String quote(String text) {
    return '"' + escape(text).replace("\"", "\\\"") + '"';
  }
}
