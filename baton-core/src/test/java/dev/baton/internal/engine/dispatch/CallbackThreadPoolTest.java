package dev.baton.internal.engine.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import org.junit.jupiter.api.Test;

class CallbackThreadPoolTest {

  @Test
  void callbacksThatWaitForEachOtherAllRun() throws Exception {
    int count = 1200;
    CallbackThreadPool callbacks = new CallbackThreadPool();
    Phaser allRunning = new Phaser(count);
    CountDownLatch done = new CountDownLatch(count);
    for (int i = 0; i < count; i++) {
      callbacks.execute(() -> {
        allRunning.arriveAndAwaitAdvance();
        done.countDown();
      });
    }
    assertThat(done.await(30, SECONDS)).isTrue();
  }
}
