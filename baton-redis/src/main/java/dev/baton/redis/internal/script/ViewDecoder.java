package dev.baton.redis.internal.script;

import dev.baton.spi.session.BatchResult.Member;
import dev.baton.spi.session.BatchResult.View;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds the views of one shard from the member list that a join returns, and from the deltas that
 * heartbeats return. Each line of a delta sets a member's state, so deltas may overlap.
 */
final class ViewDecoder {
  static final String ADMITTED = "A";
  static final String PENDING = "P";

  private final Map<String, Member> members = new LinkedHashMap<>();

  /** Each line is {@code <state> <session id> <pid>@<host>}, or empty. */
  View decode(long version, boolean isDelta, String lines) {
    if (!isDelta) {
      members.clear();
    }
    lines.lines().filter(line -> !line.isEmpty()).forEach(this::applyLine);
    return new View(version, List.copyOf(members.values()));
  }

  int getMemberCount() {
    return members.size();
  }

  private void applyLine(String line) {
    String[] fields = line.split(" ", -1);
    switch (fields[0]) {
      case ADMITTED, PENDING ->
          members.put(fields[1], new Member(fields[1], fields[2], fields[0].equals(ADMITTED)));
      default -> members.remove(fields[1]);
    }
  }
}
