package dev.baton.internal.engine;

import dev.baton.LockListener;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The builder's settings that concern only the engine. */
public record EngineSettings(
    Duration closeTimeout,
    Duration warnAfter,
    @Nullable Duration maxHold,
    @Nullable Function<String, ? extends Lock> oldLocks,
    List<LockListener> listeners) {}
