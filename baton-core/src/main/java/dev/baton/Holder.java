package dev.baton;

import java.time.Duration;

/**
 * A process that holds a lock.
 *
 * @param host its host name
 * @param pid its process id
 * @param mode {@code exclusive}, {@code read}, or permits such as {@code 2of10}
 * @param token the first token of its grant
 * @param age how long it has held the lock
 */
public record Holder(String host, long pid, String mode, long token, Duration age) {}
