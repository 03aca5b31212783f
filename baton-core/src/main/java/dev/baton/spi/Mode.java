package dev.baton.spi;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How a request shares its lock. {@link #toString} is part of every store's format.
 *
 * @param permits the number of permits that it takes; 0 unless {@code kind} is {@code PERMITS}
 * @param capacity the total number of permits; 0 unless {@code kind} is {@code PERMITS}
 */
public record Mode(Kind kind, int permits, int capacity) {
  public static final Mode EXCLUSIVE = new Mode(Kind.EXCLUSIVE, 0, 0);
  public static final Mode READ = new Mode(Kind.READ, 0, 0);

  private static final Pattern PERMITS_FORMAT = Pattern.compile("(\\d+)of(\\d+)");

  /** Only requests of one kind can hold a lock together. */
  public enum Kind {
    EXCLUSIVE,
    READ,
    PERMITS
  }

  public static Mode permits(int permits, int capacity) {
    return new Mode(Kind.PERMITS, permits, capacity);
  }

  /** Parses the result of {@link #toString}. */
  public static Mode parse(String text) {
    if (text.equals("exclusive")) {
      return EXCLUSIVE;
    }
    if (text.equals("read")) {
      return READ;
    }
    Matcher matcher = PERMITS_FORMAT.matcher(text);
    if (!matcher.matches()) {
      throw new IllegalArgumentException(
          "A lock mode must be exclusive, read or <permits>of<capacity>, but was " + text);
    }
    return permits(Integer.parseInt(matcher.group(1)), Integer.parseInt(matcher.group(2)));
  }

  /** Returns whether the two modes can never hold a lock together, whatever the other holders. */
  public boolean excludes(Mode other) {
    return kind == Kind.EXCLUSIVE || kind != other.kind;
  }

  /** Returns the reason for rejecting this mode while the name has {@code capacityInUse}. */
  public String describeCapacityMismatch(int capacityInUse) {
    return "it is in use as a semaphore with a capacity of %d, but this call says %d. All clients must agree: to change it, use a new name"
        .formatted(capacityInUse, capacity);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case EXCLUSIVE -> "exclusive";
      case READ -> "read";
      case PERMITS -> permits + "of" + capacity;
    };
  }
}
