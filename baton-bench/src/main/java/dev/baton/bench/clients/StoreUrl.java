package dev.baton.bench.clients;

import java.net.URI;
import java.util.List;

/** The parts of a Baton URL, for configuring other libraries. */
record StoreUrl(URI uri) {
  static StoreUrl parse(String url) {
    return new StoreUrl(URI.create(url));
  }

  boolean isCluster() {
    return uri.getScheme().equals("redis-cluster");
  }

  boolean isSentinel() {
    return uri.getScheme().equals("redis-sentinel");
  }

  /** Each as host:port. */
  List<String> nodes() {
    return List.of(uri.getAuthority().split(",", -1));
  }

  String primaryName() {
    return uri.getFragment();
  }
}
