package dev.baton.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The parts of {@code scheme://[[user:]password@]host[:port],…[/path][?key=value&…][#fragment]}.
 * {@link java.net.URI} accepts neither a host list nor underscores in a host name, and it quotes
 * the password in its exceptions. No message here contains any part of the URL, because in a
 * malformed URL any part can be a piece of the password.
 *
 * <p>The user, password, option values and fragment are percent-decoded, and null if empty.
 *
 * @param scheme in lower case
 * @param path as typed, with its leading slash; empty if there is none
 */
public record StoreUrl(
    String scheme,
    @Nullable String user,
    @Nullable String password,
    List<Address> addresses,
    String path,
    List<Option> options,
    @Nullable String fragment) {

  private static final int MAX_PORT = 65_535;
  private static final Pattern URL =
      Pattern.compile(
          "(?<scheme>[\\w+.-]+)://(?:(?:(?<user>[^:/?#\\s]*):)?(?<password>[^/?#\\s]*)@)?"
              + "(?<hosts>[^/?#]*)(?<path>[^?#]*)(?:\\?(?<query>[^#]*))?(?:#(?<fragment>.*))?",
          Pattern.DOTALL);
  private static final Pattern ADDRESS =
      Pattern.compile("(?:(?<name>[\\w.-]+)|\\[(?<ipv6>[\\w:.%]+)])(?::(?<port>\\d{1,5}))?");

  /** A server. {@code host} is in lower case, and an IPv6 address has no brackets. */
  public record Address(String host, OptionalInt port) {
    /** Parses {@code host[:port]}. For {@code newError}, see {@link StoreUrl#parse}. */
    public static Address parse(String text, Function<String, IllegalArgumentException> newError) {
      Matcher parts = ADDRESS.matcher(text.strip().toLowerCase(Locale.ROOT));
      if (!parts.matches()) {
        throw newError.apply("has an address that is not host or host:port");
      }
      String host = parts.group("name") == null ? parts.group("ipv6") : parts.group("name");
      if (parts.group("port") == null) {
        return new Address(host, OptionalInt.empty());
      }
      int port = Integer.parseInt(parts.group("port"));
      if (port < 1 || port > MAX_PORT) {
        throw newError.apply("has a port outside 1 to " + MAX_PORT);
      }
      return new Address(host, OptionalInt.of(port));
    }

    /** Returns {@code host[:port]}, with brackets around an IPv6 address. */
    @Override
    public String toString() {
      return (host.contains(":") ? "[" + host + "]" : host)
          + (port.isPresent() ? ":" + port.getAsInt() : "");
    }
  }

  /** A query parameter. {@code key} is stripped of spaces, and otherwise as typed. */
  public record Option(String key, @Nullable String value) {
    /** Omits the key and the value, which can contain a password. */
    @Override
    public String toString() {
      return "Option";
    }
  }

  /**
   * Parses {@code url}.
   *
   * @param newError creates the exception from a predicate of the sentence "The URL …", such as
   *     "has a port outside 1 to 65535"
   */
  public static StoreUrl parse(String url, Function<String, IllegalArgumentException> newError) {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      throw newError.apply("does not start with a scheme and ://");
    }
    String fragment = parts.group("fragment");
    if (fragment != null && fragment.matches("(?s).*[@#?].*")) {
      throw newError.apply("has a # in its password, or options after the # that belong before it");
    }
    String password = parts.group("password");
    if (password != null && password.matches(".*@.*,.*")) {
      throw newError.apply(
          "gives a password for each host, but all share the one before the first");
    }
    return new StoreUrl(
        parts.group("scheme").toLowerCase(Locale.ROOT),
        decode(parts.group("user"), newError),
        decode(password, newError),
        Arrays.stream(parts.group("hosts").split(",", -1))
            .map(text -> Address.parse(text, newError))
            .toList(),
        parts.group("path"),
        parseOptions(parts.group("query"), newError),
        decode(fragment, newError));
  }

  private static List<Option> parseOptions(
      @Nullable String query, Function<String, IllegalArgumentException> newError) {
    if (query == null || query.isEmpty()) {
      return List.of();
    }
    return Arrays.stream(query.split("&", -1))
        .map(option -> option.split("=", 2))
        .map(
            pair -> new Option(pair[0].strip(), pair.length < 2 ? null : decode(pair[1], newError)))
        .toList();
  }

  private static @Nullable String decode(
      @Nullable String part, Function<String, IllegalArgumentException> newError) {
    if (part == null || part.isEmpty()) {
      return null;
    }
    try {
      // URLDecoder implements form encoding, in which + means a space.
      return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException _) {
      // Its message quotes the input, so it must not become the cause.
      throw newError.apply("has a % that starts no escape (write % as %25)");
    }
  }

  /** Returns only the scheme and the addresses. */
  @Override
  public String toString() {
    return scheme + " at " + addresses;
  }
}
