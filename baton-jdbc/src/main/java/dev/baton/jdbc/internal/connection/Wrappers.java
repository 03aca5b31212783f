package dev.baton.jdbc.internal.connection;

import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/** Unwraps JDBC objects to the types of libraries that may be absent. */
final class Wrappers {
  private Wrappers() {}

  /** Returns null unless {@code wrapper} is or wraps an instance of the named type. */
  static @Nullable Object unwrap(Wrapper wrapper, String typeName) throws SQLException {
    for (Class<?> context : new Class<?>[] {wrapper.getClass(), Wrappers.class}) {
      try {
        Class<?> type = Class.forName(typeName, false, context.getClassLoader());
        if (wrapper.isWrapperFor(type)) {
          return wrapper.unwrap(type);
        }
      } catch (ClassNotFoundException _) {
        // A container can load its libraries apart from the application's.
      }
    }
    return null;
  }
}
