package dev.baton.bench;

import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Queries of running Redis servers. */
public final class RedisServers {
  private RedisServers() {}

  /** The fields of a section of INFO. */
  public static Properties readInfo(RedisServer server, String section) {
    Properties fields = new Properties();
    try {
      fields.load(new StringReader(String.valueOf(server.call("INFO", section))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return fields;
  }

  /** Runs a command whose reply is a list. */
  public static Stream<String> callForStrings(RedisServer server, String... command) {
    return ((List<?>) server.call(command)).stream().map(String::valueOf);
  }

  public static String createQuorumUrl(List<RedisServer> nodes) {
    return nodes.stream()
        .map(node -> "127.0.0.1:" + node.port())
        .collect(Collectors.joining(",", "redis-quorum://", ""));
  }

  static String readVersion(RedisServer server) {
    return "Redis " + readInfo(server, "server").getProperty("redis_version");
  }
}
