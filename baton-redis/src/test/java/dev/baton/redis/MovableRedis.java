package dev.baton.redis;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;

/** One address of a chaos run, and the server that it leads to now. */
final class MovableRedis implements AutoCloseable {
  private RedisServer server = startServer();
  final int addressPort = server.port();

  RedisServer getServer() {
    return server;
  }

  /** Moves the address to a promoted replica. The old primary stays writable for some leases. */
  void moveAddress(Network network, FaultRandom faultRandom) {
    try (RedisServer oldPrimary = server) {
      server = startServer();
      server.call("REPLICAOF", "127.0.0.1", Integer.toString(oldPrimary.port()));
      ChaosServers.retry("a synchronized replica")
          .until(() -> server.call("INFO").toString().contains("master_link_status:up"));
      faultRandom.sleepLeases(0, 2);
      server.call("REPLICAOF", "NO", "ONE");
      network.moveAddress(addressPort, server.port());
      // A client that connects again reaches the new primary, while the others stay on the old one.
      network.injectClientFault(faultRandom, FaultProxy::reset);
      network.heal();
      faultRandom.sleepLeases(2, 3);
    }
  }

  @Override
  public void close() {
    server.close();
  }

  private static RedisServer startServer() {
    return RedisServer.start("--repl-diskless-sync-delay", "0");
  }
}
