package dev.baton.spring.internal.lock;

import dev.baton.spring.internal.persistence.OptionalLibraries;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.util.function.Supplier;
import org.springframework.context.i18n.LocaleContextThreadLocalAccessor;
import org.springframework.web.context.request.RequestAttributesThreadLocalAccessor;

/**
 * A caller's thread-locals, for a method that has to run on another thread: the MDC, the locale,
 * the request, and all that the application has added to Micrometer's {@link ContextRegistry}.
 */
record CallerContext(ContextSnapshot standard, ContextSnapshot registered) {
  private static final ContextSnapshotFactory STANDARD =
      ContextSnapshotFactory.builder().contextRegistry(newStandardRegistry()).build();
  private static final ContextSnapshotFactory REGISTERED = ContextSnapshotFactory.builder().build();

  static CallerContext capture() {
    return new CallerContext(STANDARD.captureAll(), REGISTERED.captureAll());
  }

  <T> T call(Supplier<T> body) {
    try (var _ = standard.setThreadLocals();
        var _ = registered.setThreadLocals()) {
      return body.get();
    }
  }

  /** A registry of Baton's own, since the global one also changes what Reactor propagates. */
  private static ContextRegistry newStandardRegistry() {
    ContextRegistry registry =
        new ContextRegistry()
            .registerThreadLocalAccessor(new Slf4jThreadLocalAccessor())
            .registerThreadLocalAccessor(new LocaleContextThreadLocalAccessor());
    if (OptionalLibraries.SPRING_WEB && OptionalLibraries.SERVLET) {
      registry.registerThreadLocalAccessor(new RequestAttributesThreadLocalAccessor());
    }
    return registry;
  }
}
