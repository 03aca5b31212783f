package dev.baton.jdbc.dns;

import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.protocol.StandardSocketFactory;
import java.net.Socket;

/** {@link DnsSocketFactory} for MySQL's driver, which has its own interface. */
public final class MySqlDnsSocketFactory extends StandardSocketFactory {
  /** Called by the driver. */
  public MySqlDnsSocketFactory() {}

  @Override
  protected Socket createSocket(PropertySet properties) {
    return new ResolvingSocket();
  }
}
