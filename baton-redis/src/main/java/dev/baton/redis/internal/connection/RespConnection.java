package dev.baton.redis.internal.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.internal.support.AdaptiveSpinner;
import dev.baton.internal.support.HostResolver;
import dev.baton.redis.internal.config.Credentials;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.config.RedisUrl;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.util.IOUtils;
import redis.clients.jedis.util.RedisInputStream;
import redis.clients.jedis.util.RedisOutputStream;

/**
 * One authenticated socket, with Jedis's encoder and parser. Unlike Jedis's own connection, it lets
 * one thread write while another reads, and stays usable after {@link #awaitReply} times out. It
 * never reconnects or repeats a command.
 */
public final class RespConnection implements AutoCloseable {
  private final Endpoint endpoint;
  private final Socket tcpSocket;
  private final Socket socket;
  private final RedisOutputStream out;
  private final RedisInputStream in;
  private final AdaptiveSpinner spinner = AdaptiveSpinner.forSocket();
  private int replyTimeoutMillis;

  private RespConnection(Endpoint endpoint, Socket tcpSocket, Socket socket, int replyTimeoutMillis)
      throws IOException {
    this.endpoint = endpoint;
    this.tcpSocket = tcpSocket;
    this.socket = socket;
    this.out = new RedisOutputStream(socket.getOutputStream(), 32 * 1024);
    this.in = new RedisInputStream(socket.getInputStream());
    this.replyTimeoutMillis = replyTimeoutMillis;
  }

  /** {@code timeout} applies to each step of connecting, the TLS handshake and authentication. */
  public static RespConnection open(
      RedisConfig config, Endpoint server, Credentials credentials, Duration timeout)
      throws IOException, RedisError {
    RedisUrl url = config.url();
    int timeoutMillis = (int) timeout.toMillis();
    Endpoint address = url.resolveVia(server);
    Socket tcpSocket = HostResolver.connect(address.host(), address.port(), timeoutMillis);
    try {
      tcpSocket.setTcpNoDelay(true);
      tcpSocket.setSoTimeout(timeoutMillis);
      Socket socket = url.tls() ? startTls(tcpSocket, server, config) : tcpSocket;
      RespConnection connection = new RespConnection(server, tcpSocket, socket, timeoutMillis);
      connection.authenticate(credentials);
      connection.replyTimeoutMillis = (int) config.store().replyTimeout().toMillis();
      return connection;
    } catch (IOException | RedisError | RuntimeException e) {
      IOUtils.closeQuietly(tcpSocket);
      throw e;
    }
  }

  private static Socket startTls(Socket tcpSocket, Endpoint address, RedisConfig config)
      throws IOException {
    SSLContext context = config.store().sslContext();
    SSLSocketFactory factory =
        context == null
            ? (SSLSocketFactory) SSLSocketFactory.getDefault()
            : context.getSocketFactory();
    SSLSocket tls =
        (SSLSocket) factory.createSocket(tcpSocket, address.host(), address.port(), true);
    SSLParameters parameters = tls.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm(config.url().verifyHostname() ? "HTTPS" : null);
    tls.setSSLParameters(parameters);
    tls.startHandshake();
    return tls;
  }

  private void authenticate(Credentials credentials) throws IOException, RedisError {
    if (credentials.user() != null || credentials.password() != null) {
      RespCommand auth = new RespCommand(RespCommand.Name.AUTH);
      if (credentials.user() != null) {
        auth.add(credentials.user());
      }
      call(auth.add(credentials.password() == null ? "" : credentials.password()));
    }
    if (credentials.database() != 0) {
      call(new RespCommand(RespCommand.Name.SELECT).add(credentials.database()));
    }
  }

  public @Nullable Object call(RespCommand command) throws IOException, RedisError {
    write(command);
    flush();
    return read();
  }

  public void write(RespCommand command) throws IOException {
    try {
      Protocol.sendCommand(out, command.arguments);
    } catch (JedisConnectionException e) {
      throw toIoException(e);
    }
  }

  public void flush() throws IOException {
    out.flush();
  }

  /** Returns whether a reply has begun to arrive within {@code timeout}. */
  public boolean awaitReply(Duration timeout) throws IOException {
    socket.setSoTimeout((int) timeout.toMillis());
    try {
      in.peek((byte) 0);
      return true;
    } catch (JedisConnectionException e) {
      if (e.getCause() instanceof SocketTimeoutException) {
        return false;
      }
      throw toIoException(e);
    }
  }

  /** Spins briefly until a reply arrives, if recent replies have arrived within the spin. */
  public void spinForReply() {
    spinner.spinUntil(this::hasReplyArrived);
  }

  private boolean hasReplyArrived() {
    try {
      return hasBufferedInput()
          || (!socket.equals(tcpSocket) && tcpSocket.getInputStream().available() > 0);
    } catch (IOException _) {
      return true;
    }
  }

  public boolean hasBufferedInput() throws IOException {
    return in.available() > 0;
  }

  public @Nullable Object read() throws IOException, RedisError {
    socket.setSoTimeout(replyTimeoutMillis);
    try {
      return Protocol.read(in);
    } catch (JedisConnectionException e) {
      throw toIoException(e);
    } catch (JedisRedirectionException e) {
      HostAndPort target = e.getTargetNode();
      // A node that does not know the addresses of its peers sends an empty host, meaning its own.
      String host = target.getHost().isEmpty() ? endpoint.host() : target.getHost();
      throw new RedisError.Redirect(
          String.valueOf(e.getMessage()),
          e instanceof JedisAskDataException,
          new Endpoint(host, target.getPort()));
    } catch (JedisDataException e) {
      // A server that does not know AUTH echoes the password, so drop the echo and the cause.
      throw new RedisError.ErrorReply(
          String.valueOf(e.getMessage()).split(", with args beginning with", 2)[0]);
    }
  }

  /** Decodes a simple or bulk string of a reply. */
  public static String decodeText(Object bytes) {
    return new String((byte[]) bytes, UTF_8);
  }

  private static IOException toIoException(JedisConnectionException failure) {
    return failure.getCause() instanceof IOException cause
        ? cause
        : new IOException(failure.getMessage());
  }

  /**
   * Closes the TCP socket, which ends blocked reads and writes. Sends no TLS close_notify, because
   * that could block.
   */
  @Override
  public void close() {
    IOUtils.closeQuietly(tcpSocket);
  }
}
