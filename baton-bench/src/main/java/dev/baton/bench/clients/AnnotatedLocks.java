package dev.baton.bench.clients;

import dev.baton.spring.BatonAutoConfiguration;
import dev.baton.spring.WithLock;
import java.util.Map;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** Baton through {@code @WithLock}, in a Spring context that the starter has set up. */
public final class AnnotatedLocks implements LockClient {
  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final Service service;

  public AnnotatedLocks(String url) {
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("bench", Map.of("baton.url", url)));
    context.register(BatonAutoConfiguration.class, Service.class);
    context.refresh();
    service = context.getBean(Service.class);
    // The starter connects in the background. This waits for that, and for any grace period.
    service.run("ready", () -> {});
  }

  @Override
  public void withLock(String name, Runnable work) {
    service.run(name, work);
  }

  @Override
  public void close() {
    context.close();
  }

  static class Service {
    @WithLock(key = "'stock:' + #name", waitFor = "1m")
    public void run(String name, Runnable work) {
      work.run();
    }
  }
}
