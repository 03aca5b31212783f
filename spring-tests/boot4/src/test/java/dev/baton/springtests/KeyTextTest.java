package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.baton.TestStore;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Date;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.annotation.Isolation;

/** A key gives one name for one value in every JVM, or the call is refused. */
@Timeout(60)
class KeyTextTest {
  private static final TestStore STORE = TestStore.named("key-text");

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Service.class).starterAlone().on(STORE).start();

  private final Service service = CONTEXT.getBean(Service.class);

  record Pair(Object first, Object second) {}

  record DescribedPair(String id, Object hidden) {
    @Override
    public String toString() {
      return id;
    }
  }

  static class Order {}

  static class Wrapper {
    final Object content;

    Wrapper(Object content) {
      this.content = content;
    }

    @Override
    public String toString() {
      return "Wrapper " + (content == null ? super.toString() : content);
    }
  }

  static class Service {
    @WithLock(key = "'item:' + #id")
    public String concatenate(Object id) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "'item:' + #id.toString().strip()")
    public String convert(Object id) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "'item:%s'.formatted(#id)")
    public String format(Object id) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "'item:' + #id.hashCode()")
    public String hash(Object id) {
      return CurrentLease.get().name();
    }

    @WithLock(key = "'item:' + #ids[main] + ':' + #pairs.?[first == 1].![second]")
    public String select(Map<String, String> ids, List<Pair> pairs) {
      return CurrentLease.get().name();
    }
  }

  static class Unquoted {
    @WithLock(key = "nightly-report")
    public void write() {}
  }

  static Stream<Pair> getUnstableValues() {
    return Stream.of(
        new Pair(new Pair("a", new byte[] {1}), "byte[]"),
        new Pair(new Pair(new Order(), 1), "Order"),
        new Pair(List.of(new Pair(Optional.of(new Order()), 1)), "Order"),
        new Pair(new Wrapper(new Order()), "Order"),
        new Pair(new Wrapper(null), "Wrapper"),
        new Pair(new Pair(Set.of("a", "b"), 1), "Set"),
        new Pair(Map.of("a", 1, "b", 2), "Map"),
        new Pair(Date.from(Instant.EPOCH), "Date"),
        new Pair(new Product(), "Product"));
  }

  static Stream<Object> getStableValues() {
    return Stream.of(
        "bob@cafe",
        42,
        42L,
        'c',
        true,
        TimeUnit.DAYS,
        new UUID(1, 2),
        LocalDate.EPOCH,
        Instant.EPOCH,
        new BigDecimal("1.50"),
        Path.of("a/b"),
        URI.create("mailto:bob@cafe"),
        Locale.KOREA,
        new Pair("bob@cafe", List.of(1, TimeUnit.DAYS)),
        new Pair(EnumSet.allOf(Isolation.class), new TreeSet<>(Set.of(2, 1))),
        new DescribedPair("7", new byte[] {1}),
        new Wrapper("7"));
  }

  @ParameterizedTest
  @MethodSource("getUnstableValues")
  void valueWithUnstableTextIsRefusedWithItsTypeName(Pair valueAndType) {
    String type = (String) valueAndType.second();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.concatenate(valueAndType.first()))
        .withMessageContainingAll("Service.concatenate", type, "text differs");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.convert(valueAndType.first()))
        .withMessageContaining(type);
  }

  @ParameterizedTest
  @MethodSource("getStableValues")
  void valueWithStableTextKeepsItsLockName(Object value) {
    assertThat(List.of(service.concatenate(value), service.convert(value), service.format(value)))
        .containsOnly("item:" + value);
  }

  @Test
  void identityHashInMethodResultIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.format(new Pair(new Order(), 1)))
        .withMessageContaining("Order");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.hash(new Pair(TimeUnit.DAYS, 1)))
        .withMessageContainingAll("TimeUnit", "hash code");
    assertThat(service.hash("tea")).isEqualTo("item:" + "tea".hashCode());
  }

  @Test
  void unquotedLiteralFailsStartupAndSuggestsQuotes() {
    assertThat(new TestApplication(Unquoted.class).starterAlone().on(STORE).getStartupFailure())
        .contains("Unquoted.write", "key = \"'nightly-report'\"");
  }

  @Test
  void identifiersInIndexSelectionOrProjectionAreAccepted() {
    assertThat(service.select(Map.of("main", "tea"), List.of(new Pair(1, "a"), new Pair(2, "b"))))
        .isEqualTo("item:tea:[a]");
  }
}
