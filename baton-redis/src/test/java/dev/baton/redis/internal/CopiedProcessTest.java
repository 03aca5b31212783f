package dev.baton.redis.internal;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RespConnection;
import dev.baton.redis.internal.script.BatchLimits;
import dev.baton.redis.internal.script.LockScript;
import dev.baton.redis.internal.script.ScriptReplyDecoder;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.SessionEnvironment;
import dev.baton.spi.session.SessionIdGenerator;
import dev.baton.spi.session.SessionProtocol;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

/** Two sessions in the same state, like two processes that start from one memory snapshot. */
class CopiedProcessTest {
  private static final Request TRY_LOCK = new Request("stock", Mode.EXCLUSIVE, 1, false);

  private static final class Copy {
    final Queue<Runnable> events = new ArrayDeque<>();
    final SessionProtocol protocol;
    final ScriptReplyDecoder decoder;

    Copy(RedisConfig config, String firstSessionId) {
      Supplier<String> sessionIds =
          Stream.concat(Stream.of(firstSessionId), Stream.generate(new SessionIdGenerator()))
                  .iterator()
              ::next;
      protocol =
          new SessionProtocol(
              config.store(),
              config.grace(),
              SessionEnvironment.of(System::nanoTime, sessionIds),
              () -> "Redis",
              events::add);
      decoder = new ScriptReplyDecoder(config.store().lease());
    }

    Batch pollBatch() {
      return protocol.pollBatch(BatchLimits.newLimit(false, false));
    }

    void handleReply(Batch batch, List<?> reply) {
      protocol.handleResult(batch, decoder.decode(reply, batch, batch.createdAtNanos()).result());
      while (!events.isEmpty()) {
        events.remove().run();
      }
    }
  }

  @Test
  @DisplayName("copies of a process do not share a session or a grant")
  void copiesDoNotShareSession() throws Exception {
    try (RedisServer redis = RedisServer.start()) {
      // The order of the copies' random batch numbers decides which reply reveals the other copy.
      for (int round = 0; round < 16; round++) {
        redis.call("FLUSHALL");
        runCopies(
            RedisConfig.of(
                new StoreSettings(
                    redis.url() + "?grace=0", "baton", Duration.ofMinutes(5), TEST_TIMEOUT, null)));
      }
    }
  }

  private static void runCopies(RedisConfig config) throws Exception {
    String sessionId = new SessionIdGenerator().get();
    List<Copy> copies = List.of(new Copy(config, sessionId), new Copy(config, sessionId));
    List<TrackedRequest> requests = List.of(new TrackedRequest(), new TrackedRequest());
    LockScript script = new LockScript(config, "baton:locks");
    try (RespConnection connection =
        RespConnection.open(
            config,
            config.url().endpoints().getFirst(),
            config.url().credentials(),
            TEST_TIMEOUT)) {
      // Before the snapshot, there is one join, and both copies have its reply.
      List<Batch> joins = copies.stream().map(Copy::pollBatch).toList();
      Object joined = connection.call(script.encode(joins.getFirst(), true, Duration.ZERO));
      for (int index = 0; index < copies.size(); index++) {
        Copy copy = copies.get(index);
        copy.handleReply(joins.get(index), (List<?>) joined);
        copy.protocol.handleConnectionLoss();
        copy.protocol.submitRequest(TRY_LOCK, requests.get(index));
        for (Batch batch = copy.pollBatch(); batch != null; batch = copy.pollBatch()) {
          copy.handleReply(
              batch, (List<?>) connection.call(script.encode(batch, false, Duration.ZERO)));
        }
      }
    }

    assertThat(requests.getFirst().token.getNow(null)).isPositive();
    assertThat(requests.getLast().token).isCompletedWithValue(TrackedRequest.REFUSED);
    assertThat(copies.getLast().protocol.getSessionId()).isNotEqualTo(sessionId);
  }
}
