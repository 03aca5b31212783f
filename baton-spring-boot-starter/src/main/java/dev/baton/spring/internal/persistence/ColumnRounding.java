package dev.baton.spring.internal.persistence;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognizes a value that differs from the one written only because its column is less precise. */
final class ColumnRounding {
  private ColumnRounding() {}

  static boolean isRounded(@Nullable Object written, @Nullable Object stored) {
    if (written instanceof BigDecimal exact && stored instanceof BigDecimal rounded) {
      return exact.setScale(rounded.scale(), RoundingMode.HALF_UP).compareTo(rounded) == 0;
    }
    Instant exact = toInstant(written);
    Instant rounded = toInstant(stored);
    return exact != null
        && rounded != null
        && Stream.of(ChronoUnit.MICROS, ChronoUnit.MILLIS, ChronoUnit.SECONDS)
            .anyMatch(unit ->
                rounded.truncatedTo(unit).equals(rounded)
                    && Duration.between(exact, rounded).abs().compareTo(unit.getDuration()) < 0);
  }

  private static @Nullable Instant toInstant(@Nullable Object value) {
    return switch (value) {
      case Instant instant -> instant;
      case LocalDateTime time -> time.toInstant(ZoneOffset.UTC);
      case OffsetDateTime time -> time.toInstant();
      case ZonedDateTime time -> time.toInstant();
      case null, default -> null;
    };
  }
}
