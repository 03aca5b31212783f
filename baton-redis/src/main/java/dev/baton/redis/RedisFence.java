package dev.baton.redis;

import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.redis.internal.connection.HashSlots;
import dev.baton.redis.internal.script.Scripts;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes read-then-write on a Redis string safe from a holder that is paused past its lease. Claim
 * the key before reading it; the write then succeeds only if no later holder has claimed it.
 *
 * <pre>{@code
 * RedisFence fence = RedisFence.using(jedis::eval);
 * RedisFence.Claim stock = fence.claim("num", lease);
 * stock.set(String.valueOf(Long.parseLong(stock.value().orElse("0")) - 1));
 * }</pre>
 *
 * <p>It runs on the application's own Redis client, and takes a lease from any store. Guard a key
 * with one lock name only, and write it through claims only.
 */
public final class RedisFence {
  private static final String SCRIPT = Scripts.load("fence.lua");
  private static final String REFUSED = "refused";
  private static final String VALUE = "value:";

  private final ScriptRunner scriptRunner;

  private RedisFence(ScriptRunner scriptRunner) {
    this.scriptRunner = scriptRunner;
  }

  /**
   * Fences the data that {@code scriptRunner} reaches. Its exceptions reach the caller unchanged.
   */
  public static RedisFence using(ScriptRunner scriptRunner) {
    return new RedisFence(scriptRunner);
  }

  /**
   * Blocks writes to {@code key} by earlier holders and reads it, atomically.
   *
   * @throws LockLostException if the lease has expired, or a higher token has claimed the key
   */
  public Claim claim(String key, Lease lease) {
    List<String> keys = List.of(key, getFenceKey(key));
    String reply = runScript("claim", keys, lease, "", 0);
    // A lease that is valid after the read proves that no later holder existed during it, even if
    // Redis has evicted claim records.
    lease.ensureValid();
    return new Claim(keys, lease, reply.startsWith(VALUE) ? reply.substring(VALUE.length()) : null);
  }

  private String runScript(
      String action, List<String> keys, Lease lease, String value, long expiryMillis) {
    lease.ensureValid();
    Object reply =
        scriptRunner.eval(
            SCRIPT,
            keys,
            List.of(action, Long.toString(lease.token()), value, Long.toString(expiryMillis)));
    if (!(reply instanceof String text)) {
      throw new IllegalStateException(
          "The ScriptRunner must return the script's reply as a String. Call it outside a Redis"
              + " pipeline or transaction, with a client that decodes replies.");
    }
    if (text.equals(REFUSED)) {
      throw new LockLostException(
          "Token "
              + lease.token()
              + " may not access this Redis key: a later holder has claimed it, or Redis has lost"
              + " the claim. Nothing was written. Acquire the lock again and repeat the read.");
    }
    return text;
  }

  /** Returns the key of the claim record, which is in the same Cluster slot as {@code key}. */
  private static String getFenceKey(String key) {
    int braceIndex = key.indexOf('{');
    boolean hasHashTag = braceIndex >= 0 && key.indexOf('}', braceIndex) > braceIndex + 1;
    if (hasHashTag) {
      return "baton:fence-tagged:" + key;
    }
    boolean fitsInATag = !key.isEmpty() && key.indexOf('}') < 0;
    if (fitsInATag) {
      return "baton:fence:{" + key + "}";
    }
    int slotOfKey = HashSlots.getSlot(key);
    return "baton:fence-slot:{" + HashSlots.findLowestTag(slot -> slot == slotOfKey) + "}" + key;
  }

  /** Sends {@code EVAL} through a Redis client, and returns the reply as a {@code String}. */
  @FunctionalInterface
  public interface ScriptRunner {
    @Nullable Object eval(String script, List<String> keys, List<String> args);
  }

  /**
   * A key that one lease has claimed. Each write throws {@link LockLostException}, and changes
   * nothing, if the lease has expired or a higher token has claimed the key since.
   */
  public final class Claim {
    private final List<String> keys;
    private final Lease lease;
    private final @Nullable String value;

    private Claim(List<String> keys, Lease lease, @Nullable String value) {
      this.keys = keys;
      this.lease = lease;
      this.value = value;
    }

    /** The key's value when it was claimed; empty if there was none. */
    public Optional<String> value() {
      return Optional.ofNullable(value);
    }

    /** Writes the key, without an expiry. */
    public void set(String value) {
      runScript("set", keys, lease, value, 0);
    }

    /** Writes the key, to expire after {@code expiry}. */
    public void set(String value, Duration expiry) {
      if (expiry.toMillis() < 1) {
        throw new IllegalArgumentException("expiry must be at least 1 ms, but is " + expiry);
      }
      runScript("set", keys, lease, value, expiry.toMillis());
    }

    /** Deletes the key, and ends this claim. */
    public void delete() {
      runScript("delete", keys, lease, "", 0);
    }
  }
}
