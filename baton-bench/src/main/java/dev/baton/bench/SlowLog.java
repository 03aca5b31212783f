package dev.baton.bench;

import dev.baton.testkit.RedisServer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Times the script calls of some Redis servers, by their SLOWLOG. */
record SlowLog(List<RedisServer> servers) {
  /** Logging every call would slow down the fast ones. */
  static final long MIN_LOGGED_MICROS = 500;

  private static final String MAX_ENTRIES = "1000000";
  private static final Map<String, String> SETTINGS =
      Map.of(
          "slowlog-log-slower-than",
          Long.toString(MIN_LOGGED_MICROS),
          "slowlog-max-len",
          MAX_ENTRIES);
  private static final int DURATION_INDEX = 2;
  private static final int COMMAND_INDEX = 3;

  /** Starts a server that logs from its first call, after a restart too. */
  static RedisServer startServer() {
    return RedisServer.start(
        SETTINGS.entrySet().stream()
            .flatMap(setting -> Stream.of("--" + setting.getKey(), setting.getValue()))
            .toArray(String[]::new));
  }

  /** Clears the log and the statistics. */
  void reset() {
    for (RedisServer server : servers) {
      SETTINGS.forEach((name, value) -> server.call("CONFIG", "SET", name, value));
      server.call("CONFIG", "RESETSTAT");
      server.call("SLOWLOG", "RESET");
    }
  }

  ScriptTimes read() {
    List<Long> slowMicros =
        servers.stream()
            .flatMap(server -> ((List<?>) server.call("SLOWLOG", "GET", MAX_ENTRIES)).stream())
            .map(entry -> (List<?>) entry)
            .filter(entry -> isScript((List<?>) entry.get(COMMAND_INDEX)))
            .map(entry -> (Long) entry.get(DURATION_INDEX))
            .toList();
    return new ScriptTimes(sumStatistic("calls"), sumStatistic("usec"), slowMicros);
  }

  private static boolean isScript(List<?> command) {
    return String.valueOf(command.get(0)).toUpperCase(Locale.ROOT).startsWith("EVAL");
  }

  /** Sums one statistic over lines such as {@code cmdstat_evalsha:calls=2,usec=90}. */
  private long sumStatistic(String statistic) {
    return servers.stream()
        .map(server -> RedisServers.readInfo(server, "commandstats"))
        .flatMap(commands ->
            Stream.of("cmdstat_eval", "cmdstat_evalsha")
                .map(name -> commands.getProperty(name, "")))
        .flatMap(counts -> Stream.of(counts.split(",", -1)))
        .filter(pair -> pair.startsWith(statistic + "="))
        .mapToLong(pair -> Long.parseLong(pair.substring(statistic.length() + 1)))
        .sum();
  }
}
