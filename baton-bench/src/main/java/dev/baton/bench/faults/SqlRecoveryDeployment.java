package dev.baton.bench.faults;

import dev.baton.bench.clients.SpringJdbcLocks;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.MariaDbServer;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.SqlFailoverGroup;
import dev.baton.testkit.SqlServer;
import java.time.Duration;
import java.util.List;

/** A database behind a proxy, which stands for the address that a failover moves. */
final class SqlRecoveryDeployment implements RecoveryDeployment {
  private static final Duration TARGET = Duration.ofMillis(1500);

  private final String product;
  private final SqlFailoverGroup group;
  private final int addressPort;
  private final FaultProxy address;
  private final String url;

  private SqlRecoveryDeployment(String product, SqlServer server, String springDialect) {
    this.product = product;
    group = new SqlFailoverGroup(server);
    addressPort = server.port();
    address = FaultProxy.to(addressPort);
    url = server.jdbcUrl().replace(server.address(), "127.0.0.1:" + address.port());
    SpringJdbcLocks.createTables(server.jdbcUrl(), springDialect);
  }

  static SqlRecoveryDeployment startPostgres() {
    var deployment = new SqlRecoveryDeployment("PostgreSQL", PostgresServer.start(), "postgresql");
    deployment.group.execute("ALTER SYSTEM SET max_connections = 400");
    deployment.group.getPrimary().restart();
    return deployment;
  }

  static SqlRecoveryDeployment startMariaDb() {
    return new SqlRecoveryDeployment("MariaDB", MariaDbServer.start(), "mysql");
  }

  @Override
  public String url() {
    return url;
  }

  @Override
  public boolean isSql() {
    return true;
  }

  @Override
  public List<Event> getEvents() {
    return List.of(
        new Event(product + " restart", TARGET, true, () -> group.getPrimary().restart()),
        new Event(product + " failover", TARGET, false, group::prepareStandby, this::failOver));
  }

  private void failOver() {
    group.getPrimary().kill();
    address.redirect(addressPort, group.promoteStandby().port());
  }

  @Override
  public void close() {
    address.close();
    group.close();
  }
}
