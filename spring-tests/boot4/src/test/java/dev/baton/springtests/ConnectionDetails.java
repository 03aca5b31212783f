package dev.baton.springtests;

import java.lang.reflect.Proxy;
import java.util.Map;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.docker.compose.core.ConnectionPorts;
import org.springframework.boot.docker.compose.core.RunningService;
import org.testcontainers.containers.Container;

/** Redis connection details beans, whose types differ between Boot 3 and Boot 4. */
final class ConnectionDetails {
  private ConnectionDetails() {}

  /** What an application would write for itself. */
  static Object newCustomDetails(int port) throws Exception {
    String name =
        TestApplication.getBootClassName(
            "autoconfigure.data.redis.RedisConnectionDetails",
            "data.redis.autoconfigure.DataRedisConnectionDetails");
    Class<?> standalone = Class.forName(name + "$Standalone");
    Object address =
        standalone.getMethod("of", String.class, int.class).invoke(null, "127.0.0.1", port);
    return newStub(Class.forName(name), Map.of("getStandalone", address));
  }

  /** Boot's own details class, for a Compose service that stands in for a container. */
  static Object newDockerComposeDetails(int port) throws Exception {
    String factory =
        TestApplication.getBootClassName(
                "docker.compose.service.connection.redis", "data.redis.docker.compose")
            + ".RedisDockerComposeConnectionDetailsFactory";
    Class<?> details = Class.forName(factory + "$RedisDockerComposeConnectionDetails");
    ConnectionPorts ports = newStub(ConnectionPorts.class, Map.of("get", port, "getTcp", port));
    RunningService service =
        newStub(
            RunningService.class,
            Map.of("host", "127.0.0.1", "ports", ports, "labels", Map.of(), "env", Map.of()));
    return BeanUtils.instantiateClass(
        details.getDeclaredConstructor(RunningService.class), service);
  }

  /** Stands in for a running container, from which Boot makes its own details. */
  static Container<?> newContainerStub(int port) {
    return newStub(
        Container.class,
        Map.of("getHost", "127.0.0.1", "getMappedPort", port, "getFirstMappedPort", port));
  }

  static <T> T newStub(Class<T> type, Map<String, Object> results) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getDeclaringClass() == Object.class
                    ? method.invoke(results, arguments)
                    : results.get(method.getName())));
  }
}
