package dev.baton.jdbc;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SchemaTest extends AbstractSqlTest {

  @Test
  void concurrentClientsCreateAndShareTables() throws Exception {
    CyclicBarrier start = new CyclicBarrier(6);
    Callable<Baton> connect =
        () -> {
          start.await();
          return connect(Baton.builder().url(db.url()).storeTimeout(TEST_TIMEOUT));
        };
    List<Future<Baton>> clients = Stream.generate(() -> startTask(connect)).limit(6).toList();
    int holderInterceptor = 0;
    for (Future<Baton> client : clients) {
      holderInterceptor += client.get().tryAcquire(NAME).isPresent() ? 1 : 0;
    }
    assertThat(holderInterceptor).isOne();
  }

  @Test
  void connectCreatesSingleMissingTable() {
    connectClient().close();
    db.execute("DROP TABLE baton_jobs");
    assertThat(connectClient().lastRun("report")).isEmpty();
  }

  @Test
  void connectWithoutCreatePrivilegeNamesDdlScript() {
    BatonBuilder restrictedBuilder = Baton.builder().url(db.createRestrictedUser());
    assertThatThrownBy(() -> connect(restrictedBuilder))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining(databaseType.getSchemaResource());
  }

  @Test
  void ddlScriptSufficesForUserWithOnlyRowPrivileges() throws Exception {
    db.runScript(databaseType.getSchemaResource());
    BatonBuilder restrictedBuilder = Baton.builder().url(db.createRestrictedUser());
    Lease held = connect(restrictedBuilder).acquire(NAME, TEST_TIMEOUT);
    CompletableFuture<Lease> next = enqueueWaiter(connect(restrictedBuilder), NAME);
    held.close();
    assertThat(next.join().release()).isTrue();
  }

  @Test
  void connectRejectsNewerFormatWithoutWriting() {
    connectClient().close();
    db.execute("UPDATE baton_namespaces SET format = 3");
    long epochId = db.readEpochId();
    long entryCount = db.countStoredEntries();
    assertThatThrownBy(this::connectClient)
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContainingAll("format 3", "Upgrade Baton");
    assertThat(db.queryLong("SELECT format FROM baton_namespaces")).isEqualTo(3);
    assertThat(db.countStoredEntries()).isEqualTo(entryCount);
    assertThat(db.readEpochId()).isEqualTo(epochId);
  }
}
