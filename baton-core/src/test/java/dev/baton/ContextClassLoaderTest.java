package dev.baton;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ContextClassLoaderTest {

  @Test
  void callbacksHaveTheContextClassLoaderOfTheThreadThatConnected() throws Exception {
    try (URLClassLoader applicationLoader = new URLClassLoader(new URL[0]);
        Baton baton = connectWith(applicationLoader)) {
      var onElected = new CompletableFuture<ClassLoader>();
      var onLost = new CompletableFuture<ClassLoader>();

      baton.elect("leader", _ -> onElected.complete(getContextClassLoader()), () -> {});
      baton.acquire("lost", Duration.ZERO).onLost(() -> onLost.complete(getContextClassLoader()));
      TestStore.named("class-loader").loseLease("lost");
      Lease holder = baton.acquire("async", Duration.ZERO);
      CompletableFuture<ClassLoader> inAsyncWork =
          baton.withLockAsync(
              "async",
              Duration.ofSeconds(30),
              _ -> CompletableFuture.completedFuture(getContextClassLoader()));
      holder.close();

      assertThat(onElected.get(30, SECONDS)).isSameAs(applicationLoader);
      assertThat(onLost.get(30, SECONDS)).isSameAs(applicationLoader);
      assertThat(inAsyncWork.get(30, SECONDS)).isSameAs(applicationLoader);
    }
  }

  private static Baton connectWith(ClassLoader loader) {
    ClassLoader previous = getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader);
    try {
      return Baton.connect("memory:class-loader");
    } finally {
      Thread.currentThread().setContextClassLoader(previous);
    }
  }

  private static ClassLoader getContextClassLoader() {
    return Thread.currentThread().getContextClassLoader();
  }
}
