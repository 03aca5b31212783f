package dev.baton.internal.engine;

import dev.baton.spi.StoreProvider;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the store for a URL. No message contains the URL, which may contain a password. */
public final class StoreLoader {
  private static final Pattern SCHEME =
      Pattern.compile("(memory|jdbc|[a-z][a-z0-9+.-]*(?=://)):", Pattern.CASE_INSENSITIVE);
  private static final Pattern OPTIONAL_MODULE_SCHEME =
      Pattern.compile("(redis|jdbc|zookeeper)s?(-sentinel|-cluster|-quorum)?");

  private StoreLoader() {}

  public static StoreProvider findProvider(String url) {
    Matcher prefix = SCHEME.matcher(url);
    if (!prefix.lookingAt()) {
      throw new IllegalArgumentException(
          (url.isEmpty() ? "No store URL is set" : "The store URL does not start with a scheme")
              + ". Write it like redis://localhost:6379, or memory: for tests.");
    }
    String scheme = prefix.group(1).toLowerCase(Locale.ROOT);
    Set<String> installedSchemes = new TreeSet<>();
    for (StoreProvider provider :
        ServiceLoader.load(StoreProvider.class, StoreLoader.class.getClassLoader())) {
      if (provider.schemes().contains(scheme)) {
        return provider;
      }
      installedSchemes.addAll(provider.schemes());
    }
    Matcher module = OPTIONAL_MODULE_SCHEME.matcher(scheme);
    throw new IllegalArgumentException(
        "No store on the class path supports "
            + scheme
            + ": URLs. "
            + (module.matches()
                ? "Add the dependency dev.baton:baton-" + module.group(1) + "."
                : "Use one of these schemes: " + String.join(", ", installedSchemes) + "."));
  }
}
