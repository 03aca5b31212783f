package dev.baton.spi.session;

/**
 * A period in which a store has lost no data.
 *
 * @param generation orders epochs. A new epoch takes the larger of the store's clock in
 *     microseconds and the generation of the batch that starts it, plus one
 * @param id unique, and without white space; empty if the client has no usable epoch
 */
public record Epoch(long generation, String id) {
  /** The epoch of a client that has not joined a store yet. */
  public static final Epoch NONE = new Epoch(0, "");

  /** The only epoch of a store that cannot lose data. Such a store needs no recovery. */
  public static final Epoch PERMANENT = new Epoch(0, "permanent");

  /** Returns a value that makes a store replace this epoch, and any earlier one. */
  Epoch reject() {
    return new Epoch(generation, "");
  }
}
