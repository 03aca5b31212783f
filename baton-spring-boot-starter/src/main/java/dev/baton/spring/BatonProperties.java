package dev.baton.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code baton}. Times need a unit, as in 500ms, 10s or 2m.
 *
 * @param url The lock store's URL, or bean: and the name of a DataSource or CuratorFramework bean.
 *     Default: the Redis of spring.data.redis.
 * @param namespace The prefix of everything in the store. Only nodes that share it share locks.
 * @param lease How long an unresponsive node keeps its locks. It does not limit a live holder.
 * @param grace How long Redis or SQL grants nothing after data loss; 0 on an ephemeral server.
 *     Default: the lease, or 0 for Testcontainers and Docker Compose.
 * @param storeTimeout How long a call waits for the store's response, beyond its own wait.
 * @param closeTimeout How long shutdown waits for holders to finish.
 * @param warnAfter A lease held this long is logged once, with its thread's stack.
 * @param maxHold A lease held this long is lost, and the lock passes on. Default: never.
 */
@ConfigurationProperties(prefix = "baton")
public record BatonProperties(
    @Nullable String url,
    @DefaultValue("baton") String namespace,
    @DefaultValue("10s") String lease,
    @Nullable String grace,
    @DefaultValue("3s") String storeTimeout,
    @DefaultValue(BatonProperties.DEFAULT_CLOSE_TIMEOUT) String closeTimeout,
    @DefaultValue("1m") String warnAfter,
    @Nullable String maxHold) {

  public static final String DEFAULT_CLOSE_TIMEOUT = "30s";

  /** Omits the URL, which may hold a password. */
  @Override
  public String toString() {
    return "BatonProperties[namespace=" + namespace + "]";
  }
}
