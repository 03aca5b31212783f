package dev.baton.cli;

import static dev.baton.testkit.Await.waitUntil;

import dev.baton.Baton;
import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Provides a Redis server and a Java client, and starts the jar against that server. */
@Timeout(120)
abstract class AbstractCliTest {
  static RedisServer redis;
  static String url;
  static Baton client;

  @TempDir Path directory;
  final Map<String, String> variables = new HashMap<>();
  private final List<Cli> started = new ArrayList<>();

  @BeforeAll
  static void startRedis() {
    redis = RedisServer.start();
    url = redis.url() + "?grace=0";
    client = Baton.connect(url);
  }

  @AfterAll
  static void stopRedis() {
    client.close();
    redis.close();
  }

  @BeforeEach
  void setVariables() {
    variables.put("BATON_URL", url);
    variables.put("LC_ALL", "C.UTF-8");
  }

  @AfterEach
  void endProcesses() {
    started.forEach(Cli::close);
  }

  Cli startBaton(String... args) throws IOException {
    return startShell(Cli.formatCommand(args));
  }

  Cli startShell(String script) throws IOException {
    Cli cli = new Cli(directory, variables, script);
    started.add(cli);
    return cli;
  }

  static void awaitWaiters(String name, int count) {
    waitUntil(() -> client.list(name).getFirst().waiters() == count);
  }
}
