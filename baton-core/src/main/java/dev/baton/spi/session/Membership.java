package dev.baton.spi.session;

import dev.baton.spi.session.BatchResult.Member;
import dev.baton.spi.session.BatchResult.View;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One session's view of the other members, and whether it is admitted. It outlasts an epoch. */
final class Membership {
  private final Map<String, Member> members = new LinkedHashMap<>();
  private long viewVersion;
  private boolean admitted;

  /** Adds to the view during a grace period, when members of earlier epochs may be absent. */
  void extendView(View view) {
    viewVersion = view.version();
    view.members().forEach(member -> members.put(member.sessionId(), member));
  }

  /** Replaces the view with that of an epoch whose grace period has ended. */
  void replaceView(View view, String ownSessionId) {
    members.clear();
    extendView(view);
    admitted = isAdmittedIn(view, ownSessionId);
  }

  static boolean isAdmittedIn(View view, String sessionId) {
    return view.members().stream()
        .anyMatch(member -> member.isAdmitted() && member.sessionId().equals(sessionId));
  }

  boolean isAdmitted() {
    return admitted;
  }

  int getMemberCount() {
    return members.size();
  }

  long getViewVersion() {
    return viewVersion;
  }

  /** A session that is not admitted has sponsored nobody, so its view proves nothing. */
  Command.Report createReport() {
    return new Command.Report(admitted, admitted ? List.copyOf(members.keySet()) : List.of());
  }

  List<String> getSessionIds(boolean isAdmitted) {
    return members.values().stream()
        .filter(member -> member.isAdmitted() == isAdmitted)
        .map(Member::sessionId)
        .toList();
  }

  /** Returns {@code pid@host}, or the session id if the member is only in another view. */
  String describeMember(String sessionId) {
    Member member = members.get(sessionId);
    return member == null ? "session " + sessionId : member.process();
  }
}
