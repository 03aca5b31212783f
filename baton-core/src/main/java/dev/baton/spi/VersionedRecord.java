package dev.baton.spi;

import java.time.Duration;

/**
 * A short text that a store keeps under a name for a limited time, such as a job's last run.
 *
 * @param version positive, and may exceed 2^53; a write with a lower version is ignored
 * @param text one line, of at most 500 characters
 * @param age the time since it was written, on the store's clock
 */
public record VersionedRecord(long version, String text, Duration age) {}
