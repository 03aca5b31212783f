package dev.baton.testkit;

import static org.junit.jupiter.api.Assertions.assertAll;

import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Closes the resources of a test after it, in reverse order of registration. It is thread-safe.
 *
 * {@snippet :
 * @RegisterExtension final ResourceStack resources = new ResourceStack();
 *
 * RedisServer redis = resources.register(RedisServer.start());
 * }
 */
public final class ResourceStack implements AfterEachCallback, AutoCloseable {
  private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

  /** Returns {@code resource}, which will be closed before those registered earlier. */
  public <T extends AutoCloseable> T register(T resource) {
    resources.push(resource);
    return resource;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    close();
  }

  /** Closes and removes every resource, even if some throw, and then reports all failures. */
  @Override
  public void close() {
    assertAll(
        Stream.generate(resources::poll)
            .takeWhile(Objects::nonNull)
            .map(resource -> resource::close));
  }
}
