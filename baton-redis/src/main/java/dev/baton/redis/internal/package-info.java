/// The Redis lock store. Not API.
///
/// Each package uses only those to its left:
///
/// ```text
/// config <- connection <- script <- transport <- store <- quorum
///           connection <- discovery <----------- store
/// ```
///
/// ## Lock order
///
/// A thread takes locks only in this order, and may skip any of them:
///
/// 1. `GrantSubscriber`'s read lock, with `tryLock` only
/// 2. A lock stripe of the engine
/// 3. `QuorumRequest` or `PrimaryResolver`, which never occur in the same store
/// 4. `Router`
/// 5. `Pipeline`
/// 6. `Shard`
///
/// Listeners of requests take a stripe, so they run only after locks 3 to 6 have been released.
@NullMarked
package dev.baton.redis.internal;

import org.jspecify.annotations.NullMarked;
