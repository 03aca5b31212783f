package dev.baton.redis;

import dev.baton.testkit.RedisGroup;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Reuses groups, which take seconds to start. Each is used by one test at a time. */
final class RedisGroupPool<T extends RedisGroup> implements AfterAllCallback {
  private final Supplier<T> factory;
  private final Queue<T> idleGroups = new ConcurrentLinkedQueue<>();
  private final ResourceStack allGroups = new ResourceStack();

  RedisGroupPool(Supplier<T> factory) {
    this.factory = factory;
  }

  T borrow() {
    T group = idleGroups.poll();
    return group == null ? allGroups.register(factory.get()) : group;
  }

  /** Restarts stopped servers, removes their data, scripts and password, and pools the group. */
  void release(T group) {
    for (RedisServer server : group.servers()) {
      if (!server.isRunning()) {
        server.restart();
      }
      server.call("ACL", "SETUSER", "default", "nopass");
      server.call("FLUSHALL");
      server.call("SCRIPT", "FLUSH");
    }
    group.awaitHealthy();
    idleGroups.add(group);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    idleGroups.clear();
    allGroups.close();
  }
}
