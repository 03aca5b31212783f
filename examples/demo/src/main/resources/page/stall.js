/** A sale or upload with no progress for this long is shown as waiting. */
export const STALL_MILLIS = 1000;

function findClusterCause(state) {
  if (!state) return 'the demo, which does not respond';
  if (state.startupWaitingFor) return 'the demo to start';
  const lease = `${state.leaseSeconds} s`;
  if (state.inGracePeriod) return `the nodes to reclaim their locks after the restart of Redis, for at most ${lease}`;

  const dead = state.nodes.find((node) => node.mayHaveStaleLocks);
  if (dead) return `the ${lease} lease of node ${dead.number} to expire: it died, and may hold the lock`;
  const suspended = state.nodes.find((node) => node.state === 'SUSPENDED');
  if (suspended) return `node ${suspended.number}, which is frozen, to resume or lose its ${lease} lease`;
  if (state.nodes.every((node) => node.state === 'DOWN')) return 'a node to restart';
  const unresponsive = state.nodes.find((node) => node.state === 'UP' && !node.lock);
  if (unresponsive) return `node ${unresponsive.number}, which does not respond`;
  if (state.stock === undefined) return 'Redis, which does not return the stock';
  return null;
}

/**
 * Returns a sentence that says what a stalled operation waits for: a fault in the cluster if there
 * is one, else `retryReason` (the body of its latest 503), else `defaultCause`.
 */
export function describeStall(state, retryReason, defaultCause = 'the shop to respond') {
  const cause = findClusterCause(state);
  return !cause && retryReason ? `Waiting to retry: ${retryReason}` : `Waiting for ${cause ?? defaultCause}.`;
}
