package dev.baton.jdbc.dns;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.Driver;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The {@code socketFactory} option for the drivers of PostgreSQL and MariaDB that resolves host
 * names by the TTL of their DNS records, and not through the JVM's 30 s cache.
 */
public final class DnsSocketFactory extends SocketFactory {
  private static final Pattern URL_PREFIX = Pattern.compile("jdbc:(postgresql|mariadb|mysql):");
  private static final Pattern TRANSPORT_OPTION =
      Pattern.compile("socketFactory|socksProxyHost", Pattern.CASE_INSENSITIVE);

  /** Called by the driver. */
  public DnsSocketFactory() {}

  /**
   * Returns {@code url} with the socket factory for {@code driver}. Returns it unchanged if it or
   * {@code properties} already choose the transport, or the driver cannot load Baton's classes.
   */
  public static String addToUrl(String url, Driver driver, Properties properties) {
    Matcher prefix = URL_PREFIX.matcher(url);
    if (!prefix.lookingAt()
        || TRANSPORT_OPTION.matcher(url + properties.keySet()).find()
        || !isVisibleTo(driver)) {
      return url;
    }
    // MySqlDnsSocketFactory extends a class of the driver, and cannot be loaded without it.
    DnsSocketFactory.class.getModule().addReads(driver.getClass().getModule());
    boolean isMySql =
        prefix.group(1).equals("mysql") && !driver.getClass().getName().startsWith("org.mariadb.");
    return "%s%ssocketFactory=%s.%sDnsSocketFactory"
        .formatted(
            url,
            url.contains("?") ? "&" : "?",
            DnsSocketFactory.class.getPackageName(),
            isMySql ? "MySql" : "");
  }

  @Override
  public Socket createSocket() {
    return new ResolvingSocket();
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    return createSocket(host, port, null, 0);
  }

  @Override
  public Socket createSocket(String host, int port, @Nullable InetAddress localHost, int localPort)
      throws IOException {
    Socket socket = createSocket();
    try {
      socket.bind(new InetSocketAddress(localHost, localPort));
      socket.connect(new InetSocketAddress(host, port));
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    return new Socket(host, port);
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort)
      throws IOException {
    return new Socket(host, port, localHost, localPort);
  }

  private static boolean isVisibleTo(Driver driver) {
    try {
      return Class.forName(
              DnsSocketFactory.class.getName(), false, driver.getClass().getClassLoader())
          .equals(DnsSocketFactory.class);
    } catch (ClassNotFoundException _) {
      return false;
    }
  }
}
