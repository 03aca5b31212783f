package dev.baton.testkit;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/** A real Redis with no persistence. */
public final class RedisServer extends LocalServer {
  /** The user and password with which {@link #call} logs in to a member of a group. */
  static final String ADMIN = "testkit";

  private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(30);

  // Jedis 8 warns on each connection, unless it gets an option that Spring Boot 3's Jedis lacks.
  private static final Logger JEDIS_LOGGER = Logger.getLogger(Jedis.class.getName());

  static {
    JEDIS_LOGGER.setLevel(Level.SEVERE);
  }

  private final List<String> command = new ArrayList<>();
  private final DefaultJedisClientConfig.Builder client =
      DefaultJedisClientConfig.builder().timeoutMillis((int) COMMAND_TIMEOUT.toMillis());
  private final Consumer<RedisServer> onRecovery;

  private RedisServer(Path executable, Consumer<RedisServer> onRecovery) {
    super("redis");
    this.onRecovery = onRecovery;
    command.add(executable.toString());
  }

  /** Starts the program in the system property {@code baton.redis.server}, or redis-server. */
  public static RedisServer start(String... extraArgs) {
    return start(getExecutable(), extraArgs);
  }

  /** Returns once the server responds. */
  public static RedisServer start(Path executable, String... extraArgs) {
    return ServerStarter.startOrClose(
        () -> new RedisServer(executable, server -> {}),
        server -> {
          server.command.addAll(server.getAddressOptions());
          server.command.addAll(List.of("--save", "", "--appendonly", "no"));
          server.command.addAll(List.of(extraArgs));
          server.launch();
        },
        RedisServer::close);
  }

  /** Creates a member that is not started. {@code onRecovery} runs after a restart or resume. */
  static RedisServer createMember(Consumer<RedisServer> onRecovery) {
    RedisServer member = new RedisServer(getExecutable(), onRecovery);
    member.client.user(ADMIN).password(ADMIN);
    return member;
  }

  /** The first start of a member. Later ones read the file as Redis has rewritten it. */
  void launchWith(String config, String... flags) {
    command.add(write("redis.conf", "save \"\"\n" + config).toString());
    command.addAll(getAddressOptions());
    command.addAll(List.of(flags));
    launch();
  }

  /** Its id as a Sentinel or a Cluster node. */
  String id() {
    return "%040d".formatted(port());
  }

  public String url() {
    return "redis://" + address();
  }

  /** Also false once it has shut itself down. */
  @Override
  public boolean isRunning() {
    return super.isRunning() && isAlive();
  }

  /** Returns once it responds. It is empty, unless SAVE was called. */
  @Override
  public void restart() {
    launch();
    onRecovery.accept(this);
  }

  @Override
  public synchronized void resume() {
    super.resume();
    if (isRunning()) {
      onRecovery.accept(this);
    }
  }

  /** Runs one command on a new connection. The reply is a String, a Long, a List or null. */
  public Object call(String... command) {
    try (Jedis jedis = connect()) {
      String[] arguments = Arrays.copyOfRange(command, 1, command.length);
      return SafeEncoder.encodeObject(
          jedis.sendCommand(() -> SafeEncoder.encode(command[0]), arguments));
    }
  }

  Jedis connect() {
    return new Jedis(HOST, port(), client.build());
  }

  private static Path getExecutable() {
    return Path.of(System.getProperty("baton.redis.server", "redis-server"));
  }

  private List<String> getAddressOptions() {
    return List.of("--bind", HOST, "--port", String.valueOf(port()), "--dir", dir().toString());
  }

  private void launch() {
    launch(new ProcessBuilder(SteppingClock.wrapCommand(command, this)), this::isResponding);
  }

  private boolean isResponding() {
    try {
      call("PING");
      return true;
    } catch (JedisDataException error) {
      // A server that requires a password is ready. One that is loading its snapshot is not.
      return !String.valueOf(error.getMessage()).startsWith("LOADING");
    } catch (JedisConnectionException _) {
      return false;
    }
  }
}
