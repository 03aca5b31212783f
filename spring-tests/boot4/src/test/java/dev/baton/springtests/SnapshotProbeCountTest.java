package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spring.internal.persistence.DatabaseView;
import jakarta.persistence.EntityManagerFactory;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.postgresql.core.BaseConnection;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionSynchronizationManager;

@ExtendWith(JpaApplication.Cleanup.class)
@Timeout(120)
class SnapshotProbeCountTest {
  private final JpaApplication app =
      JpaApplication.get(JpaApplication.getDatabases().findFirst().orElseThrow());
  private final AtomicInteger probeCount = new AtomicInteger();

  @Test
  void jpaTransactionExposesOneConnectionObjectToHibernateAndJdbc() {
    app.newTransaction(Isolation.DEFAULT)
        .executeWithoutResult(_ -> {
          Connection ofSession =
              app.entityManager.unwrap(Session.class).doReturningWork(each -> each);
          assertThat(DataSourceUtils.getConnection(app.jdbc.getDataSource())).isSameAs(ofSession);
        });
  }

  @Test
  void connectionThatHibernateAndJdbcShareIsProbedOnce() throws SQLException {
    SessionFactory sessions =
        app.context.getBean(EntityManagerFactory.class).unwrap(SessionFactory.class);
    try (Connection connection = countProbes(app.jdbc.getDataSource().getConnection());
        Session session = sessions.withOptions().connection(connection).openSession()) {
      connection.setAutoCommit(false);
      TransactionSynchronizationManager.bindResource("jpa", new EntityManagerHolder(session));
      TransactionSynchronizationManager.bindResource("jdbc", new ConnectionHolder(connection));
      try {
        DatabaseView.ofCurrentThread().requireNoSnapshot();
      } finally {
        TransactionSynchronizationManager.unbindResource("jpa");
        TransactionSynchronizationManager.unbindResource("jdbc");
      }
    }
    assertThat(probeCount).hasValue(1);
  }

  /** On every database, a probe first asks whether the driver is PostgreSQL's. */
  private Connection countProbes(Connection connection) {
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Connection.class},
            (_, method, arguments) -> {
              if (method.getName().equals("isWrapperFor")
                  && arguments[0].equals(BaseConnection.class)) {
                probeCount.incrementAndGet();
              }
              return method.invoke(connection, arguments);
            });
  }
}
