package dev.baton.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.springframework.web.util.UriUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A file of seeded random bytes, sent the way simple-uploader.js sends one. */
record TestFile(String identifier, String name, long size, int chunkSize, boolean forceChunkSize) {
  private static final String BOUNDARY = "b7c1f0e4a95d4c6e8f23";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  TestFile(String identifier, long size, int chunkSize) {
    this(identifier, "file.bin", size, chunkSize, false);
  }

  int getChunkCount() {
    double ratio = (double) size / chunkSize;
    return (int) Math.max(1, forceChunkSize ? Math.ceil(ratio) : Math.floor(ratio));
  }

  /** Browsers escape quotes and line ends. The shop reads the name from the field instead. */
  private static String escapeForPartHeader(String name) {
    return name.replaceAll("[\"\\\\\\p{Cntrl}]", "_");
  }

  String getHash() {
    return SharedDirectory.hashText(identifier);
  }

  byte[] getBytes(int number) {
    byte[] bytes = new byte[getChunkSize(number)];
    new SplittableRandom(31L * identifier.hashCode() + number).nextBytes(bytes);
    return bytes;
  }

  Map<String, String> getFields(int number) {
    return new HashMap<>(
        Map.of(
            "chunkNumber", "" + number,
            "chunkSize", "" + chunkSize,
            "currentChunkSize", "" + getChunkSize(number),
            "totalSize", "" + size,
            "identifier", identifier,
            "filename", name,
            "relativePath", name,
            "totalChunks", "" + getChunkCount()));
  }

  HttpResponse<String> probe(int port, int number) {
    return probe(port, getFields(number));
  }

  static HttpResponse<String> probe(int port, Map<String, String> fields) {
    String query =
        fields.entrySet().stream()
            .map(field -> field.getKey() + "=" + UriUtils.encode(field.getValue(), UTF_8))
            .collect(Collectors.joining("&"));
    return send(newRequest(port, "/upload?" + query)).join();
  }

  HttpResponse<String> post(int port, int number) {
    return postAsync(port, number).join();
  }

  CompletableFuture<HttpResponse<String>> postAsync(int port, int number) {
    return post(port, getFields(number), getBytes(number));
  }

  static CompletableFuture<HttpResponse<String>> post(
      int port, Map<String, String> fields, byte[] bytes) {
    String part = "--" + BOUNDARY + "\r\nContent-Disposition: form-data; name=";
    StringBuilder head = new StringBuilder();
    fields.forEach((name, value) -> head.append(part + '"' + name + "\"\r\n\r\n" + value + "\r\n"));
    head.append(
        part
            + "\"file\"; filename=\""
            + escapeForPartHeader(fields.getOrDefault("filename", "blob"))
            + "\"\r\n\r\n");
    ByteArrayOutputStream body = new ByteArrayOutputStream(bytes.length + 4096);
    body.writeBytes(head.toString().getBytes(UTF_8));
    body.writeBytes(bytes);
    body.writeBytes(("\r\n--" + BOUNDARY + "--\r\n").getBytes(UTF_8));
    return send(
        newRequest(port, "/upload")
            .header("Content-Type", "multipart/form-data; boundary=" + BOUNDARY)
            .POST(BodyPublishers.ofByteArray(body.toByteArray())));
  }

  /** Sends chunks 1 to {@code last} in order, and returns the last response. */
  HttpResponse<String> postUpTo(int port, int last) {
    for (int number = 1; number < last; number++) {
      parseProgress(post(port, number));
    }
    HttpResponse<String> response = post(port, last);
    parseProgress(response);
    return response;
  }

  HttpResponse<InputStream> download(int port) throws Exception {
    return HTTP.send(newDownloadRequest(port).build(), BodyHandlers.ofInputStream());
  }

  HttpResponse<byte[]> download(int port, String range) throws Exception {
    return HTTP.send(
        newDownloadRequest(port).header("Range", range).build(), BodyHandlers.ofByteArray());
  }

  private HttpRequest.Builder newDownloadRequest(int port) {
    return newRequest(port, "/files/" + UriUtils.encode(identifier, UTF_8));
  }

  /** Checks the response's checksum, and the download, against the bytes that were sent. */
  void assertFinished(int port, HttpResponse<String> response) throws Exception {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    for (int number = 1; number <= getChunkCount(); number++) {
      digest.update(getBytes(number));
    }
    String sent = HexFormat.of().formatHex(digest.digest());
    assertThat(parseProgress(response).toString())
        .isEqualTo(
            "{\"received\":%s,\"total\":%s,\"complete\":true,\"sha256\":\"%s\"}",
            getChunkCount(), getChunkCount(), sent);
    try (InputStream in = new DigestInputStream(download(port).body(), digest)) {
      assertThat(in.transferTo(OutputStream.nullOutputStream())).isEqualTo(size);
    }
    assertThat(HexFormat.of().formatHex(digest.digest())).isEqualTo(sent);
  }

  static JsonNode parseProgress(HttpResponse<String> response) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JsonMapper.shared().readTree(response.body());
  }

  static HttpRequest.Builder newRequest(int port, String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
        .timeout(Duration.ofMinutes(3));
  }

  static CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(request.build(), BodyHandlers.ofString());
  }

  private int getChunkSize(int number) {
    return (int) (number < getChunkCount() ? chunkSize : size - (number - 1L) * chunkSize);
  }
}
