package dev.baton.redis;

import static java.util.stream.Collectors.joining;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One client's fault proxies, one for each server. */
final class ClientProxies implements AutoCloseable {
  private final Map<RedisServer, FaultProxy> proxies = new LinkedHashMap<>();

  ClientProxies(List<RedisServer> servers) {
    servers.forEach(server -> proxies.put(server, FaultProxy.to(server.port())));
  }

  /** Returns the URL option that routes a client through these proxies. */
  String createViaOption() {
    return proxies.entrySet().stream()
        .map(entry -> entry.getKey().address() + "/127.0.0.1:" + entry.getValue().port())
        .collect(joining(",", "via=", ""));
  }

  FaultProxy getProxy(RedisServer server) {
    return proxies.get(server);
  }

  void partitionAllExcept(RedisServer... reachable) {
    proxies.keySet().stream()
        .filter(server -> !List.of(reachable).contains(server))
        .forEach(server -> getProxy(server).partition());
  }

  void heal() {
    proxies.values().forEach(FaultProxy::heal);
  }

  @Override
  public void close() {
    proxies.values().forEach(FaultProxy::close);
  }
}
