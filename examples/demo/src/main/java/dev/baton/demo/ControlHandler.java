package dev.baton.demo;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.hc.core5.http.NameValuePair;
import org.apache.hc.core5.net.URIBuilder;
import org.jspecify.annotations.Nullable;

/** Serves the state that the page polls, and the requests of its buttons. */
final class ControlHandler {
  static final String STATE_PATH = "/demo/state";
  private static final int BUYERS_PER_ITEM = 2;
  private static final int CONCURRENCY = 12;

  /** {@code runId} differs for each launch, so that an open page can detect a relaunch. */
  record State(
      String runId,
      long epochMillis,
      List<HolderLocator.NodeSample> nodes,
      @Nullable Long stock,
      Sale.@Nullable Progress sale,
      long leaseSeconds,
      boolean inGracePeriod,
      boolean faultActive,
      boolean ownsRedis,
      boolean separateLockStore,
      List<EventLog.Event> events) {}

  private final String runId;
  private final Cluster cluster;
  private final EventLog eventLog;
  private final FaultInjector faultInjector;
  private volatile @Nullable Sale sale;

  ControlHandler(String runId, Cluster cluster, EventLog eventLog) {
    this.runId = runId;
    this.cluster = cluster;
    this.eventLog = eventLog;
    this.faultInjector = new FaultInjector(cluster, eventLog);
  }

  void addTo(ReverseProxy proxy) {
    proxy.addRoute(STATE_PATH, new OriginFilter("GET", this::sendState));
    addControl(proxy, "/demo/sale", url -> startSale(parseConfig(url)));
    addControl(proxy, "/demo/stop-sale", _ -> getSale().ifPresent(Sale::stop));
    addControl(proxy, "/demo/kill", _ -> faultInjector.killHolder());
    addControl(proxy, "/demo/freeze", _ -> faultInjector.suspendHolderPastLease());
    addControl(
        proxy,
        "/demo/restart-redis",
        _ -> faultInjector.restartRedisEmpty(() -> getSale().ifPresent(Sale::markRedisRestarted)));
  }

  private void sendState(HttpExchange exchange) throws IOException {
    HolderLocator holderLocator = cluster.getHolderLocator();
    List<HolderLocator.NodeSample> nodes = holderLocator.sampleNodes();
    // Before the stock, so that a finished sale is reported with its final stock.
    Sale.Progress progress = getSale().map(Sale::getProgress).orElse(null);
    HttpResponses.sendJson(
        exchange,
        new State(
            runId,
            System.currentTimeMillis(),
            nodes,
            holderLocator.pollStock(nodes).orElse(null),
            progress,
            cluster.getConfig().lease().toSeconds(),
            faultInjector.isInGracePeriod(),
            faultInjector.isActive(),
            cluster.ownsRedis(),
            cluster.hasSeparateLockStore(),
            eventLog.getEvents()));
  }

  private Optional<Sale> getSale() {
    return Optional.ofNullable(sale);
  }

  private synchronized void startSale(Sale.Config config) {
    if (sale != null && sale.getProgress().running()) {
      throw new DemoException("A sale is still running.");
    }
    sale = Sale.start(cluster.getClient(), config);
  }

  static Sale.Config parseConfig(URI url) {
    URIBuilder query = new URIBuilder(url);
    String lock = getParameter(query, "lock").toLowerCase(Locale.ROOT);
    if (!lock.matches("none|jvm|baton")) {
      throw new IllegalArgumentException(
          "lock must be none, jvm or baton, but is \"" + lock + "\".");
    }
    int items = parseNumber(query, "items", 1, 5000);
    return new Sale.Config(
        lock, items, items * BUYERS_PER_ITEM, CONCURRENCY, parseNumber(query, "work", 0, 1000));
  }

  private static int parseNumber(URIBuilder query, String name, int min, int max) {
    String text = getParameter(query, name);
    int value = text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : -1;
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          "%s must be a whole number from %d to %d, but is \"%s\"."
              .formatted(name, min, max, text));
    }
    return value;
  }

  private static String getParameter(URIBuilder query, String name) {
    return Optional.ofNullable(query.getFirstQueryParam(name))
        .map(NameValuePair::getValue)
        .orElse("")
        .strip();
  }

  private static void addControl(ReverseProxy proxy, String path, Action action) {
    proxy.addRoute(path, new OriginFilter("POST", exchange -> perform(action, exchange)));
  }

  private static void perform(Action action, HttpExchange exchange) throws IOException {
    try {
      action.run(exchange.getRequestURI());
    } catch (IOException | InterruptedException | RuntimeException e) {
      int status =
          e instanceof IllegalArgumentException ? 400 : e instanceof DemoException ? 409 : 500;
      HttpResponses.sendText(
          exchange, status, status == 500 ? e.toString() : String.valueOf(e.getMessage()));
      return;
    }
    HttpResponses.sendText(exchange, 202, "Accepted.");
  }

  private interface Action {
    void run(URI url) throws IOException, InterruptedException;
  }
}
