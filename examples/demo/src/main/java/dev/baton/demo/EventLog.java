package dev.baton.demo;

import java.util.ArrayList;
import java.util.List;

/** The latest faults and recoveries, for the page. */
final class EventLog {
  private static final int MAX_EVENTS = 30;

  /** {@code mark} labels the event on the timeline, unless it is empty. */
  record Event(int id, long epochMillis, String mark, String text) {}

  private final List<Event> events = new ArrayList<>();
  private int lastId;

  void append(String text) {
    append("", text);
  }

  synchronized void append(String mark, String text) {
    events.add(new Event(++lastId, System.currentTimeMillis(), mark, text));
    if (events.size() > MAX_EVENTS) {
      events.removeFirst();
    }
  }

  synchronized List<Event> getEvents() {
    return List.copyOf(events);
  }
}
