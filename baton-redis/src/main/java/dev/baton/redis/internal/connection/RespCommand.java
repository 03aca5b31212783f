package dev.baton.redis.internal.connection;

import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;

/** A Redis command and its arguments. */
public final class RespCommand {
  /** The commands that Baton sends. */
  public enum Name {
    ASKING,
    AUTH,
    CLUSTER,
    EVAL,
    EVALSHA,
    PING,
    SELECT,
    SENTINEL,
    SUBSCRIBE;

    private final Protocol.Command command = Protocol.Command.valueOf(name());
  }

  final CommandArguments arguments;

  public RespCommand(Name name) {
    this.arguments = new CommandArguments(name.command);
  }

  public RespCommand add(String argument) {
    arguments.add(argument);
    return this;
  }

  public RespCommand add(long argument) {
    arguments.add(argument);
    return this;
  }
}
