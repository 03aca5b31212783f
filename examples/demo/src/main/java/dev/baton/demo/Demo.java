package dev.baton.demo;

import dev.baton.BatonException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The command behind {@code scripts/demo}. */
@Command(
    name = "scripts/demo",
    description = "Runs Redis and three shop nodes behind one round-robin proxy, on loopback.")
public final class Demo implements Callable<Integer> {
  private static final int DEFAULT_PORT = 8080;

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The proxy's port; 0 picks a free one. Default: 8080, or 0 with --check.")
  private @Nullable Integer port;

  @Option(
      names = "--redis",
      paramLabel = "URL",
      description = "Use this Redis instead of starting one. Also read from DEMO_REDIS_URL.")
  private @Nullable String redisUrl;

  @Option(
      names = "--store",
      paramLabel = "URL",
      description =
          "Keep the locks in this store, such as jdbc:postgresql://HOST/DATABASE or"
              + " zookeeper://HOST. The stock stays in Redis. Also read from DEMO_STORE_URL.")
  private @Nullable String storeUrl;

  @Option(
      names = "--lease",
      paramLabel = "SECONDS",
      description = "Baton's lease and grace period, from 2 to 20. Default: 10.")
  int leaseSeconds = 10;

  @Option(
      names = "--check",
      description =
          "Race the JPA carts and the flash sale, with no lock and with Baton, then exit."
              + " Overwrites the Redis key num.")
  private boolean check;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    // Without it, the proxy's responses wait for delayed TCP acknowledgements.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    // The proxy's threads would keep a crashed launcher and its children alive.
    Thread.currentThread()
        .setUncaughtExceptionHandler((thread, error) -> {
          error.printStackTrace();
          System.exit(ExitCode.SOFTWARE);
        });
    System.exit(
        new CommandLine(new Demo())
            .setExpandAtFiles(false)
            .setParameterExceptionHandler((e, value) -> printUsageError(e))
            .execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    // The hook also runs on a normal exit.
    ResourceRegistry resources = new ResourceRegistry();
    Runtime.getRuntime().addShutdownHook(new Thread(resources::closeAll, "cleanup"));
    try {
      Path shopJar = Path.of(System.getProperty("demo.shop", "examples/shop/target/shop.jar"));
      Cluster.Config config =
          new Cluster.Config(parseRedisUrl(), parseStoreUrl(), getLease(), shopJar);
      ReverseProxy proxy = resources.start(() -> new ReverseProxy(getProxyPort()));
      String runId = UUID.randomUUID().toString();
      StartupHandler startup = new StartupHandler(runId);
      if (!check) {
        proxy.addRoute(ControlHandler.STATE_PATH, new OriginFilter("GET", startup));
        StaticFiles.addTo(proxy);
      }
      Cluster cluster = new Cluster(config, proxy, resources, startup::setWaitingFor);
      if (check) {
        return new OversellCheck(cluster).run() ? ExitCode.OK : ExitCode.SOFTWARE;
      }
      EventLog eventLog = new EventLog();
      cluster.superviseNodes(eventLog);
      cluster.getClient().setStockIfMissing(OversellCheck.ITEMS);
      new ControlHandler(runId, cluster, eventLog).addTo(proxy);
      printInstructions(proxy.getUrl());
      new CountDownLatch(1).await();
      return ExitCode.OK;
    } catch (DemoException | BatonException | IllegalArgumentException e) {
      System.err.println(e.getMessage());
      return ExitCode.SOFTWARE;
    }
  }

  private Duration getLease() {
    if (leaseSeconds < 2 || leaseSeconds > 20) {
      throw new DemoException("--lease must be from 2 to 20 seconds, but is " + leaseSeconds + ".");
    }
    return Duration.ofSeconds(leaseSeconds);
  }

  private int getProxyPort() {
    if (port == null) {
      return check ? 0 : DEFAULT_PORT;
    }
    if (port < 0 || port > 65535) {
      throw new DemoException("--port must be from 0 to 65535, but is " + port + ".");
    }
    return port;
  }

  private @Nullable URI parseRedisUrl() {
    String value = redisUrl != null ? redisUrl : System.getenv("DEMO_REDIS_URL");
    if (value == null) {
      return null;
    }
    String usage =
        "--redis takes redis://[user:password@]host[:port][/database], or rediss:// for TLS."
            + " Percent-encode special characters in the password.";
    try {
      URI url = new URI(value.strip()).parseServerAuthority();
      String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
      if (url.getHost() == null || !scheme.matches("rediss?")) {
        throw new DemoException(usage);
      }
      return new URI(scheme + ":" + url.getRawSchemeSpecificPart());
    } catch (URISyntaxException e) {
      // Its message would repeat the password.
      throw new DemoException(usage);
    }
  }

  private @Nullable String parseStoreUrl() {
    String value = storeUrl != null ? storeUrl : System.getenv("DEMO_STORE_URL");
    if (value != null && !value.strip().matches("(?is)(jdbc|zookeeper|redis[a-z-]*):.*")) {
      throw new DemoException(
          "--store takes the URL of a store that processes can share: jdbc:, zookeeper:// or"
              + " redis://.");
    }
    return value == null ? null : value.strip();
  }

  private static void printInstructions(URI url) {
    System.out.printf(
        """

        The shop is open at %1$s/ for your browser. Or try:
          curl %1$s/stock                  # the items left
          curl -i %1$s/cut                 # buy one; Demo-Node names the node
          curl -X PUT -d 500 %1$s/stock    # restock
        Ctrl-C stops everything.
        """,
        url);
  }

  private static int printUsageError(CommandLine.ParameterException e) {
    // A mistyped command line can put a URL, password and all, into the message.
    String message = String.valueOf(e.getMessage()).replaceAll("(?is)(://|jdbc:).*", "$1***");
    System.err.println(message);
    e.getCommandLine().usage(System.err);
    return ExitCode.USAGE;
  }
}
