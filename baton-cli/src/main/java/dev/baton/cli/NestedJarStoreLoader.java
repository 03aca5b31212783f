package dev.baton.cli;

import dev.baton.spi.Store;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import java.io.File;
import java.net.URL;
import java.util.Locale;
import java.util.ServiceLoader;
import org.springframework.boot.loader.launch.Archive;
import org.springframework.boot.loader.launch.LaunchedClassLoader;
import org.springframework.boot.loader.net.protocol.Handlers;

/**
 * Loads the stores other than Redis, which are nested jars. The JVM indexes every entry of a jar at
 * startup, so merging their 10,000 classes would slow every command down.
 */
final class NestedJarStoreLoader {
  private NestedJarStoreLoader() {}

  static Store loadStore(String url) {
    ClassLoader loader = createClassLoader();
    // DriverManager finds JDBC drivers through the context class loader.
    Thread.currentThread().setContextClassLoader(loader);
    String lowerCase = url.toLowerCase(Locale.ROOT);
    for (StoreProvider provider : ServiceLoader.load(StoreProvider.class, loader)) {
      // The memory store cannot exclude another process.
      if (!provider.schemes().contains("memory")
          && provider.schemes().stream().anyMatch(scheme -> lowerCase.startsWith(scheme + ":"))) {
        return (settings, timer) ->
            provider.open(
                new StoreSettings(
                    url, settings.namespace(), settings.lease(), settings.storeTimeout(), null),
                timer);
      }
    }
    throw new IllegalArgumentException(
        "The store's URL must start with redis://, zookeeper:// or jdbc:, as in"
            + " redis://localhost:6379.");
  }

  private static ClassLoader createClassLoader() {
    Handlers.register();
    URL jarLocation = Main.class.getProtectionDomain().getCodeSource().getLocation();
    try (Archive jar = Archive.create(new File(jarLocation.toURI()))) {
      URL[] nestedJars =
          jar.getClassPathUrls(entry -> entry.name().matches("stores/.+\\.jar"))
              .toArray(URL[]::new);
      return new LaunchedClassLoader(false, nestedJars, Main.class.getClassLoader());
    } catch (Exception e) {
      throw new IllegalStateException("Cannot read the stores in " + jarLocation, e);
    }
  }
}
