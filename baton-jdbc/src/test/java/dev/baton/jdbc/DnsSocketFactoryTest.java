package dev.baton.jdbc;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.jdbc.dns.DnsSocketFactory;
import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.DnsServer;
import dev.baton.testkit.Ports;
import dev.baton.testkit.ResourceStack;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class DnsSocketFactoryTest {
  @RegisterExtension final ResourceStack resources = new ResourceStack();

  /** The child JVM's own resolver returns 127.0.0.1. */
  @Test
  void eachDriverConnectsToAddressFromDns(@TempDir Path directory) throws IOException {
    DnsServer dns = resources.register(new DnsServer());
    dns.setRecord("store.test", "127.0.0.2", 0);
    List<ServerSocket> listeners = new ArrayList<>();
    List<String> urls = new ArrayList<>();
    for (String subprotocol : List.of("postgresql", "mariadb", "mysql")) {
      int port = Ports.free();
      listeners.add(
          resources.register(new ServerSocket(port, 50, InetAddress.ofLiteral("127.0.0.2"))));
      urls.add("jdbc:%s://store.test:%d/shop".formatted(subprotocol, port));
    }

    resources.register(
        ChildJvm.startLightweight(
            Client.class, dns.createJvmOptions(directory), urls.toArray(String[]::new)));

    for (ServerSocket listener : listeners) {
      listener.setSoTimeout((int) TEST_TIMEOUT.toMillis());
      assertThat(resources.register(listener.accept()).isConnected()).isTrue();
    }
  }

  @Test
  void applicationsOwnSocketFactoryIsKept() {
    String url = "jdbc:postgresql://db/shop";
    Properties properties = new Properties();
    properties.setProperty("socketFactory", "example.Factory");
    org.postgresql.Driver driver = new org.postgresql.Driver();

    assertThat(DnsSocketFactory.addToUrl(url, driver, properties)).isEqualTo(url);
    assertThat(DnsSocketFactory.addToUrl(url + "?socketFactory=x", driver, new Properties()))
        .isEqualTo(url + "?socketFactory=x");
  }

  /** Connects to each URL in its arguments, until its input ends. */
  static final class Client {
    public static void main(String[] urls) {
      for (String url : urls) {
        var _ = Baton.builder().url(url).connectInBackground();
      }
      var _ = IO.readln();
    }
  }
}
