package dev.baton.simulation;

import dev.baton.spi.session.BatchResult.Member;
import dev.baton.spi.session.BatchResult.View;
import dev.baton.spi.session.Command;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The members and the grace period of one epoch of a {@link SimulatedStore}. */
final class SimulatedMembers {
  private final Map<String, Boolean> admittedBySessionId = new LinkedHashMap<>();
  private final Set<String> expectedIds = new LinkedHashSet<>();
  private final Set<String> reportedIds = new LinkedHashSet<>();
  private final Set<String> reportedAsAdmittedIds = new LinkedHashSet<>();
  private long version;
  private boolean inGrace = true;

  SimulatedMembers copy() {
    SimulatedMembers copy = new SimulatedMembers();
    copy.admittedBySessionId.putAll(admittedBySessionId);
    copy.expectedIds.addAll(expectedIds);
    copy.reportedIds.addAll(reportedIds);
    copy.reportedAsAdmittedIds.addAll(reportedAsAdmittedIds);
    copy.version = version;
    copy.inGrace = inGrace;
    return copy;
  }

  void add(String sessionId) {
    admittedBySessionId.put(sessionId, false);
    version++;
  }

  void remove(String sessionId) {
    admittedBySessionId.remove(sessionId);
    version++;
  }

  void admit(String sessionId) {
    if (admittedBySessionId.replace(sessionId, false, true)) {
      version++;
    }
  }

  void admitWithoutSponsor(String sessionId) {
    if (!inGrace && admittedBySessionId.values().stream().filter(flag -> flag).count() <= 1) {
      admit(sessionId);
    }
  }

  void report(String sessionId, Command.Report report) {
    if (!inGrace) {
      return;
    }
    reportedIds.add(sessionId);
    expectedIds.addAll(report.viewSessionIds());
    if (report.wasAdmitted()) {
      reportedAsAdmittedIds.add(sessionId);
      admit(sessionId);
    }
    if (reportedIds.containsAll(expectedIds) && reportedAsAdmittedIds.size() >= 2) {
      endGrace();
    }
  }

  void endGrace() {
    inGrace = false;
    version++;
  }

  boolean isAdmitted(String sessionId) {
    return admittedBySessionId.getOrDefault(sessionId, false);
  }

  boolean isInGrace() {
    return inGrace;
  }

  List<String> getMissingIds() {
    return expectedIds.stream().filter(id -> !reportedIds.contains(id)).toList();
  }

  long getVersion() {
    return version;
  }

  View getView() {
    return new View(
        version,
        admittedBySessionId.entrySet().stream()
            .map(entry -> new Member(entry.getKey(), entry.getKey(), entry.getValue()))
            .toList());
  }
}
