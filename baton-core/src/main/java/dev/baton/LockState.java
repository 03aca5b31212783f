package dev.baton;

import java.util.List;

/**
 * A name that is in use, as the store reports it.
 *
 * @param holders its grants, oldest first
 * @param waiters the requests in its queue; threads of one process share one request
 */
public record LockState(String name, List<Holder> holders, int waiters) {}
