package dev.baton.zookeeper.internal;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.baton.spi.VersionedRecord;
import dev.baton.zookeeper.AbstractZooKeeperTest;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A sweep reads an expired record, and another client acts before the sweep deletes it. */
class JobRecordSweepTest extends AbstractZooKeeperTest {
  private final long nowMillis = System.currentTimeMillis() + Duration.ofHours(1).toMillis();
  private NodeLayout layout;
  private ZkJobRecords otherClient;

  @BeforeEach
  void writeExpiredRecord() throws Exception {
    layout = NodeLayout.open(startCurator(createCuratorBuilder()), "baton");
    otherClient = new ZkJobRecords(layout);
    otherClient.writeRecord(NAME, 1, "old", Duration.ofMinutes(1), nowMillis);
  }

  @Test
  void sweepDeletesUnchangedRecord() throws Exception {
    assertThat(readTextAfterRacingSweep(() -> otherClient.readRecord(NAME))).isEmpty();
  }

  @Test
  void sweepKeepsRewrittenRecord() throws Exception {
    assertThat(readTextAfterRacingSweep(this::writeNewRecord)).hasValue("new");
  }

  @Test
  void sweepKeepsDeletedAndRecreatedRecord() throws Exception {
    Optional<String> text =
        readTextAfterRacingSweep(() -> {
          otherClient.deleteExpiredPage(nowMillis);
          assertThat(otherClient.readRecord(NAME)).isEmpty();
          return writeNewRecord();
        });

    assertThat(text).hasValue("new");
  }

  @Test
  void sweepSkipsMissingBucketAndWriteRecreatesIt() throws Exception {
    ZKUtil.deleteRecursive(
        layout.zk(), layout.getRecordBucketPath(NodeLayout.getBucketIndex(NAME)));

    otherClient.deleteExpiredPage(nowMillis);

    assertThat(writeNewRecord()).isTrue();
    assertThat(otherClient.readRecord(NAME)).map(VersionedRecord::text).hasValue("new");
  }

  private boolean writeNewRecord() throws Exception {
    return otherClient.writeRecord(NAME, 2, "new", Duration.ofDays(1), nowMillis);
  }

  private Optional<String> readTextAfterRacingSweep(Callable<?> competitor) throws Exception {
    ZooKeeper interceptingClient =
        resources.register(
            new ZooKeeper(
                namespace.ensemble.connectString(), (int) TEST_TIMEOUT.toMillis(), event -> {}) {
              @Override
              public void multi(Iterable<Op> ops, MultiCallback callback, Object context) {
                assertThatCode(competitor::call).doesNotThrowAnyException();
                super.multi(ops, callback, context);
              }
            });
    ZkJobRecords sweeper =
        new ZkJobRecords(
            new NodeLayout(interceptingClient, layout.root(), layout.acl(), layout.tokenBase()));
    sweeper.deleteExpiredPage(nowMillis);
    return sweeper.readRecord(NAME).map(VersionedRecord::text);
  }
}
