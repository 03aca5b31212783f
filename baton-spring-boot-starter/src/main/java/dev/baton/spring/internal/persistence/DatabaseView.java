package dev.baton.spring.internal.persistence;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHandle;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What the current thread has read from its databases: the connections and sessions that Spring has
 * bound to it, for a transaction or for open-in-view.
 */
public final class DatabaseView {
  private static final DatabaseView EMPTY = new DatabaseView(List.of());

  private final Collection<Object> resources;

  private DatabaseView(Collection<Object> resources) {
    this.resources = resources;
  }

  public static DatabaseView ofCurrentThread() {
    if (!OptionalLibraries.SPRING_TX) {
      return EMPTY;
    }
    Map<Object, Object> resources = TransactionSynchronizationManager.getResourceMap();
    return resources.isEmpty() ? EMPTY : new DatabaseView(List.copyOf(resources.values()));
  }

  public boolean isEmpty() {
    return resources.isEmpty();
  }

  /** Throws {@link StaleStateException} if a later query can miss an earlier commit. */
  public void requireNoSnapshot() {
    SnapshotProbe probe = new SnapshotProbe();
    for (Object resource : resources) {
      String snapshot = null;
      if (OptionalLibraries.SPRING_JDBC && resource instanceof ConnectionHolder holder) {
        snapshot = Jdbc.findSnapshot(holder, probe);
      } else if (OptionalLibraries.JPA && resource instanceof EntityManagerHolder holder) {
        snapshot = HibernateSession.of(holder).findSnapshot(probe);
      }
      if (snapshot != null) {
        throw StaleStateException.forSnapshot(snapshot);
      }
    }
  }

  public boolean hasEntities() {
    return getSessions().stream().anyMatch(HibernateSession::hasEntities);
  }

  /** Whether a method that gets {@code arguments} can use an entity of this view through them. */
  public boolean hasEntityAmong(Object[] arguments) {
    return getSessions().stream().anyMatch(session -> session.hasEntityAmong(arguments));
  }

  /**
   * Brings every cached row up to date. Runs no statement if no entity is loaded.
   *
   * @param arguments what the locked code gets from its caller
   * @throws StaleStateException if that would discard an unflushed change, or if {@code arguments}
   *     hold an entity whose row has been deleted
   */
  public void refresh(Object[] arguments) {
    for (Object resource : resources) {
      if (OptionalLibraries.MYBATIS && resource instanceof SqlSessionHolder holder) {
        holder.getSqlSession().clearCache();
      }
    }
    getSessions().forEach(session -> session.refresh(arguments));
  }

  private List<HibernateSession> getSessions() {
    if (!OptionalLibraries.JPA || resources.isEmpty()) {
      return List.of();
    }
    return resources.stream()
        .filter(EntityManagerHolder.class::isInstance)
        .map(holder -> HibernateSession.of((EntityManagerHolder) holder))
        .toList();
  }

  /** A class of its own, so that the verifier loads spring-jdbc's exception only if it is there. */
  private static final class Jdbc {
    static @Nullable String findSnapshot(ConnectionHolder holder, SnapshotProbe probe) {
      ConnectionHandle handle = holder.getConnectionHandle();
      if (handle == null) {
        return null;
      }
      Connection connection = handle.getConnection();
      try {
        return probe.findSnapshot(connection);
      } catch (SQLException e) {
        throw new UncategorizedSQLException("Reading the transaction's isolation level", null, e);
      } finally {
        handle.releaseConnection(connection);
      }
    }
  }
}
