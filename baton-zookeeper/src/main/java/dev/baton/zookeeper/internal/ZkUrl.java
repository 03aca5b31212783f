package dev.baton.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.StoreUrl;
import dev.baton.spi.StoreSettings;
import dev.baton.zookeeper.internal.client.ManagedZooKeeper;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;

/** Creates a Curator client from {@code zookeeper://[user:password@]host[:port],…[/path]}. */
final class ZkUrl {
  private static final Pattern PATH = Pattern.compile("((?:/[\\w:-][\\w.:-]*)*)/?");

  /** No other part of a ZooKeeper URL can contain an @, so a password may have these unescaped. */
  private static final Pattern DELIMITER_IN_CREDENTIALS = Pattern.compile("(?s)[/?#@\\s](?=.*@)");

  private ZkUrl() {}

  /** Returns a client that has not been started. */
  static CuratorFramework createClient(StoreSettings settings) {
    StoreUrl url = StoreUrl.parse(escapeCredentials(settings.url()), ZkUrl::newInvalidUrlException);
    Matcher pathParts = PATH.matcher(url.path());
    if (!pathParts.matches()) {
      throw newInvalidUrlException(
          "has a path segment that is empty, starts with a dot, or has a character other than A-Z, a-z, 0-9 and _ . : -");
    } else if (!url.options().isEmpty() || url.fragment() != null) {
      throw newInvalidUrlException("has a query or a fragment");
    } else if (url.user() == null && url.password() != null) {
      throw newInvalidUrlException("has credentials that are not user:password");
    }
    String path = pathParts.group(1);
    String hosts = url.addresses().stream().map(StoreUrl.Address::toString).collect(joining(","));
    CuratorFrameworkFactory.Builder client =
        CuratorFrameworkFactory.builder()
            .connectString(hosts)
            .zookeeperFactory((servers, timeout, watcher, _) ->
                ManagedZooKeeper.open(servers, timeout, watcher, settings))
            .namespace(path.isEmpty() ? null : path.substring(1))
            .sessionTimeoutMs((int) settings.lease().toMillis())
            .connectionTimeoutMs(
                (int) Math.min(settings.storeTimeout().toMillis(), settings.lease().toMillis()))
            .retryPolicy(new RetryNTimes(0, 0))
            // The addresses in the ensemble's configuration may be unreachable from this client.
            .ensembleTracker(false)
            .threadFactory(body -> DaemonThreads.newThread("curator", body));
    if (url.user() != null) {
      String credentials = url.user() + ":" + requireNonNullElse(url.password(), "");
      client
          .authorization("digest", credentials.getBytes(UTF_8))
          .aclProvider(new CreatorOnlyAclProvider());
    }
    return client.build();
  }

  private static String escapeCredentials(String url) {
    String[] schemeAndRest = url.split("(?<=://)", 2);
    return schemeAndRest.length < 2
        ? url
        : schemeAndRest[0]
            + DELIMITER_IN_CREDENTIALS
                .matcher(schemeAndRest[1])
                .replaceAll(delimiter -> "%%%02X".formatted((int) delimiter.group().charAt(0)));
  }

  private static IllegalArgumentException newInvalidUrlException(String fault) {
    return new IllegalArgumentException(
        "The URL "
            + fault
            + ". Write a ZooKeeper URL like zookeeper://host1:2181,host2:2181/path, with"
            + " user:password@ before the hosts for digest authentication.");
  }

  private static final class CreatorOnlyAclProvider implements ACLProvider {
    @Override
    public List<ACL> getDefaultAcl() {
      return ZooDefs.Ids.CREATOR_ALL_ACL;
    }

    @Override
    public List<ACL> getAclForPath(String path) {
      return getDefaultAcl();
    }
  }
}
