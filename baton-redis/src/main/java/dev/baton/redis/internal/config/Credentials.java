package dev.baton.redis.internal.config;

import org.jspecify.annotations.Nullable;

/** The arguments of {@code AUTH} and {@code SELECT}, which a new connection sends first. */
public record Credentials(@Nullable String user, @Nullable String password, int database) {

  /** Omits the user and the password. */
  @Override
  public String toString() {
    return "Credentials";
  }
}
