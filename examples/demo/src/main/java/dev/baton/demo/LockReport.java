package dev.baton.demo;

import com.google.gson.Gson;
import java.util.List;

/** A node's response at {@code /actuator/baton}. */
record LockReport(List<Entry> holders, List<Entry> waiters) {
  static final String STOCK_LOCK = "stock";
  private static final Gson JSON = new Gson();

  record Entry(String name) {}

  record Usage(boolean holding, long waiters) {}

  static LockReport parse(String json) {
    return JSON.fromJson(json, LockReport.class);
  }

  Usage getStockLockUsage() {
    return new Usage(countStockEntries(holders) > 0, countStockEntries(waiters));
  }

  private static long countStockEntries(List<Entry> entries) {
    return entries.stream().filter(entry -> entry.name().equals(STOCK_LOCK)).count();
  }
}
