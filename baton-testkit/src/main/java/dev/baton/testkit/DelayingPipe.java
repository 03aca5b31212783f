package dev.baton.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.baton.internal.support.DaemonThreads;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * One direction of a proxied connection. One thread reads and timestamps chunks, and another writes
 * each when it is due, so a delay does not limit the number of chunks in flight.
 */
final class DelayingPipe {
  /** A parked thread wakes about this late, so the end of a delay is a spin wait. */
  private static final long TIMER_SLACK_NANOS = 70_000;

  /**
   * Virtual threads make a connection cheap, but a delay less precise. An overloaded chaos run
   * needs them, because clients that time out connect faster than platform threads start.
   */
  private static final boolean USES_VIRTUAL_THREADS = Boolean.getBoolean("baton.proxy.virtual");

  private static final byte[] END = {};

  private static final class Chunk {
    final byte[] bytes;
    final long dueAtNanos;

    Chunk(byte[] bytes, long dueAtNanos) {
      this.bytes = bytes;
      this.dueAtNanos = dueAtNanos;
    }
  }

  private final BlockingQueue<Chunk> chunks = new LinkedBlockingQueue<>();
  private final Socket from;
  private final Socket to;
  private final LongSupplier delayNanos;
  private volatile byte[] pendingBytes = END;
  private boolean held;
  private boolean discarding;

  DelayingPipe(Socket from, Socket to, LongSupplier delayNanos) {
    this.from = from;
    this.to = to;
    this.delayNanos = delayNanos;
  }

  /** {@code onRead} sees each chunk before it is queued; {@code onEnd} follows the last write. */
  void start(Consumer<byte[]> onRead, Runnable onEnd) {
    startThread("testkit-proxy-read", () -> read(onRead));
    startThread("testkit-proxy-write", () -> write(onEnd));
  }

  private static void startThread(String name, Runnable body) {
    if (USES_VIRTUAL_THREADS) {
      Thread.ofVirtual().name(name).start(body);
    } else {
      DaemonThreads.newThread(name, body).start();
    }
  }

  /** While held, nothing is delivered, not even the end of the stream. */
  synchronized void hold(boolean held) {
    this.held = held;
    notifyAll();
  }

  /** Delivers nothing more. */
  synchronized void discard() {
    discarding = true;
    notifyAll();
  }

  /** What has been read and not yet delivered, a character for each byte. */
  String getUndeliveredBytes() {
    StringBuilder text = new StringBuilder(new String(pendingBytes, ISO_8859_1));
    chunks.forEach(chunk -> text.append(new String(chunk.bytes, ISO_8859_1)));
    return text.toString();
  }

  private void read(Consumer<byte[]> onRead) {
    byte[] buffer = new byte[65_536];
    try {
      InputStream in = from.getInputStream();
      for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
        Chunk chunk = createChunk(Arrays.copyOf(buffer, count));
        onRead.accept(chunk.bytes);
        chunks.add(chunk);
      }
    } catch (IOException _) {
      // A reset ends the stream as a close does: what was read before it is still delivered.
    }
    chunks.add(createChunk(END));
  }

  private Chunk createChunk(byte[] bytes) {
    return new Chunk(bytes, System.nanoTime() + delayNanos.getAsLong());
  }

  private void write(Runnable onEnd) {
    try {
      while (true) {
        Chunk chunk = chunks.take();
        pendingBytes = chunk.bytes;
        sleepUntil(chunk.dueAtNanos);
        boolean deliverable = awaitUnblocked();
        pendingBytes = END;
        if (chunk.bytes.length == 0) {
          return;
        }
        if (deliverable) {
          deliver(chunk.bytes);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      onEnd.run();
    }
  }

  private void deliver(byte[] bytes) {
    try {
      to.getOutputStream().write(bytes);
    } catch (IOException _) {
      discard();
    }
  }

  private synchronized boolean awaitUnblocked() throws InterruptedException {
    while (held && !discarding) {
      wait();
    }
    return !discarding;
  }

  private static void sleepUntil(long dueAtNanos) {
    for (long remainingNanos = dueAtNanos - System.nanoTime();
        remainingNanos > 0;
        remainingNanos = dueAtNanos - System.nanoTime()) {
      if (remainingNanos > TIMER_SLACK_NANOS) {
        LockSupport.parkNanos(remainingNanos - TIMER_SLACK_NANOS);
      } else {
        Thread.onSpinWait();
      }
    }
  }
}
