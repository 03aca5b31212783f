package dev.baton.shop;

import static dev.baton.shop.TestFile.parseProgress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.baton.Baton;
import dev.baton.Lease;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ContentDisposition;

/** The upload protocol, on one node. */
class UploadTest extends AbstractShopTest {
  private static SharedDirectory directory;

  @BeforeAll
  static void start() {
    directory = shop.getBean(SharedDirectory.class);
    awaitReady();
  }

  @ParameterizedTest
  @CsvSource({
    "0, 10, false",
    "0, 10, true",
    "9, 10, false",
    "30, 10, false",
    "39, 10, false",
    "39, 10, true",
    "11, 10, true",
    "3145727, 1048576, false",
    "67108863, 33554432, false"
  })
  void mergesEachChunkLayout(long size, int chunkSize, boolean force) throws Exception {
    TestFile file = new TestFile("cut-" + size + force, "a.bin", size, chunkSize, force);
    file.assertFinished(port, file.postUpTo(port, file.getChunkCount()));
    assertThat(getUploadDirectory(file)).doesNotExist();
    assertThat(directory.getTempDirectory()).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"文", "😀"})
  void acceptsMaximumNameLengths(String letter) throws Exception {
    TestFile file = new TestFile(letter.repeat(300), letter.repeat(255), 5, 10, false);
    assertThat(file.probe(port, 1).statusCode()).isEqualTo(204);
    file.assertFinished(port, file.post(port, 1));
  }

  @Test
  void resumesAndStoresChunkSetAsJson() throws Exception {
    TestFile file = new TestFile("resume", 35, 10);
    parseProgress(file.post(port, 3));
    parseProgress(file.post(port, 1));

    assertThat((String) redis.call("GET", "upload:resume")).contains("\"chunks\":[1,3]");
    assertThat((Long) redis.call("TTL", "upload:resume")).isBetween(35_900L, 36_000L);
    assertThat(file.probe(port, 1).body())
        .isEqualTo("{\"received\":2,\"total\":3,\"complete\":false,\"sha256\":null}");
    assertThat(file.probe(port, 2).statusCode()).isEqualTo(204);
    assertThat(file.download(port).statusCode()).isEqualTo(404);
    file.assertFinished(port, file.post(port, 2));
  }

  @Test
  void rangeRequestReturns206OrEmpty416() throws Exception {
    TestFile file = new TestFile("range", 30, 10);
    file.assertFinished(port, file.postUpTo(port, 3));

    var part = file.download(port, "bytes=10-19");
    assertThat(part.statusCode()).isEqualTo(206);
    assertThat(part.body()).isEqualTo(file.getBytes(2));
    for (String range : List.of("bytes=30-", "bytes=99-100", "bytes=9-2", "bytes=x")) {
      var refusal = file.download(port, range);
      assertThat(refusal.statusCode()).as(range).isEqualTo(416);
      assertThat(refusal.headers().firstValue("Content-Range")).contains("bytes */30");
      assertThat(refusal.body()).as(range).isEmpty();
    }
  }

  @Test
  void acceptsMaximumChunkCount() throws Exception {
    TestFile file = new TestFile("many", 100_000, 10);
    Path chunks =
        Files.createDirectories(directory.getChunkDirectory(file.getHash(), getLayout(file)));
    for (int number = 101; number <= file.getChunkCount(); number++) {
      Files.write(chunks.resolve("" + number), file.getBytes(number));
    }
    file.assertFinished(port, file.postUpTo(port, 100));
  }

  @Test
  void repeatedChunkIsAcceptedOnlyWithTheSameBytes() throws Exception {
    TestFile file = new TestFile("repeat", 300_000, 100_000);
    byte[] changedBytes = file.getBytes(2);
    changedBytes[changedBytes.length - 1]++;
    String conflict = "Chunk 2 of this identifier is already stored with other bytes";

    file.postUpTo(port, 2);
    parseProgress(file.post(port, 2));
    assertRejected(TestFile.post(port, file.getFields(2), changedBytes).join(), 409, conflict);
    file.assertFinished(port, file.post(port, 3));

    redis.call("DEL", "upload:repeat");
    file.assertFinished(port, file.post(port, 2));
    assertRejected(TestFile.post(port, file.getFields(2), changedBytes).join(), 409, conflict);
    file.assertFinished(port, file.probe(port, 2));
    assertThat(getUploadDirectory(file)).doesNotExist();
    assertThat(directory.getTempDirectory()).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "junk", "{}", "null"})
  void rebuildsChunkSetAfterRedisDataLoss(String storedValue) throws Exception {
    TestFile file = new TestFile("lost" + storedValue.hashCode(), 30, 10);
    file.postUpTo(port, 2);
    String key = "upload:" + file.identifier();
    redis.call(
        storedValue.isEmpty() ? new String[] {"DEL", key} : new String[] {"SET", key, storedValue});
    file.assertFinished(port, file.post(port, 3));
  }

  @Test
  void probeReportsDeletedChunksAsMissing() throws Exception {
    TestFile file = new TestFile("holes", 30, 10);
    file.postUpTo(port, 2);
    Files.delete(directory.getChunkDirectory(file.getHash(), getLayout(file)).resolve("1"));
    assertThat(parseProgress(file.post(port, 3)).get("received").asInt()).isEqualTo(2);
    assertThat(file.probe(port, 1).statusCode()).isEqualTo(204);
    file.assertFinished(port, file.post(port, 1));

    SharedDirectory.delete(directory.getContentPath(file.getHash()).getParent());
    assertThat(file.probe(port, 1).statusCode()).isEqualTo(204);
    TestFile other = new TestFile("holes", 40, 10);
    other.assertFinished(port, other.postUpTo(port, 4));
  }

  @Test
  void probeMergesWhenLastChunkWasNotRecorded() throws Exception {
    TestFile file = new TestFile("unrecorded", 20, 10);
    parseProgress(file.post(port, 1));
    Files.write(
        directory.getChunkDirectory(file.getHash(), getLayout(file)).resolve("2"),
        file.getBytes(2));
    file.assertFinished(port, file.probe(port, 2));
  }

  @Test
  void rejectsAnotherFileWithTheSameIdentifier() throws Exception {
    TestFile file = new TestFile("20-txt", "甲.txt", 20, 10, false);
    TestFile otherName = new TestFile("20-txt", "乙.txt", 20, 10, false);
    TestFile otherSize = new TestFile("20-txt", "甲.txt", 30, 10, false);
    parseProgress(file.post(port, 1));
    assertRejected(otherName.post(port, 2), 409, "filename 甲.txt, not 乙.txt");
    assertRejected(otherSize.post(port, 2), 409, "totalSize 20, not 30");
    assertRejected(new TestFile("20-txt", "甲.txt", 20, 5, false).post(port, 2), 409, "chunkSize");
    file.assertFinished(port, file.post(port, 2));
    assertRejected(otherName.probe(port, 1), 409, "filename");
    assertRejected(otherSize.post(port, 1), 409, "totalSize");
  }

  @Test
  void neverMixesTwoFilesAfterRedisLostTheSet() throws Exception {
    parseProgress(
        TestFile.post(port, new TestFile("mix", 30, 10).getFields(1), new byte[10]).join());
    redis.call("DEL", "upload:mix");
    TestFile file = new TestFile("mix", 20, 10);
    file.assertFinished(port, file.postUpTo(port, 2));
  }

  @Test
  void preservesSpecialCharactersInNames() throws Exception {
    for (String text :
        List.of("Case", "case", "报告 é😀.pdf", "a;b=\"c\"%2e+?#{x}", "...", "长".repeat(255))) {
      TestFile file = new TestFile(text, text, 20, 10, false);
      assertThat(file.probe(port, 1).statusCode()).isEqualTo(204);
      file.assertFinished(port, file.postUpTo(port, 2));
      assertThat(getDownloadName(file)).isEqualTo(text);
    }
  }

  @Test
  void preventsPathTraversal() throws Exception {
    for (String path : List.of("../../escaped", "..\\..\\escaped", testRoot + "/escaped", "..")) {
      assertRejected(new TestFile(path, 5, 10).post(port, 1), 400, "identifier");
      TestFile file = new TestFile("path" + path.hashCode(), path, 5, 10, false);
      file.assertFinished(port, file.post(port, 1));
      assertThat(getDownloadName(file)).doesNotContain("/", "\\");
    }
    assertThat(new TestFile("../upload-chunks", 5, 10).download(port).statusCode()).isIn(400, 404);
    try (Stream<Path> all = Files.walk(testRoot)) {
      assertThat(all.filter(Files::isRegularFile).map(path -> testRoot.relativize(path).toString()))
          .isNotEmpty()
          .allMatch(path -> path.matches("a/b/files/upload-\\w+/[0-9a-f]{64}/.+"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "chunkNumber, 0, 400, chunkNumber must be a whole number from 1 to 3",
    "chunkNumber, 4, 400, chunkNumber must be",
    "chunkNumber, NaN, 400, chunkNumber must be",
    "chunkSize, 0, 400, chunkSize must be",
    "chunkSize, 33554433, 413, chunkSize exceeds the limit",
    "totalSize, -1, 400, totalSize must be",
    "totalSize, 99999999999999999999, 400, totalSize must be",
    "totalSize, 8589934593, 413, totalSize exceeds the limit",
    "totalChunks, 10001, 413, totalChunks exceeds the limit",
    "totalChunks, 5, 400, give 3 (4 with forceChunkSize)",
    "currentChunkSize, 9, 400, currentChunkSize is 9 bytes",
    "identifier, '', 400, identifier is missing",
    "filename, 'a\r\nb', 400, filename has a control character"
  })
  void rejectsInvalidField(String field, String value, int status, String cause) {
    TestFile file = new TestFile("bad", 35, 10);
    Map<String, String> fields = file.getFields(1);
    fields.put(field, value);
    assertRejected(TestFile.probe(port, fields), status, cause);
    assertRejected(TestFile.post(port, fields, file.getBytes(1)).join(), status, cause);
    fields.remove(field);
    assertRejected(TestFile.probe(port, fields), 400, field + " is missing");
  }

  @Test
  void rejectsInvalidBody() {
    TestFile file = new TestFile("body", 35, 10);
    assertRejected(TestFile.post(port, file.getFields(1), new byte[11]).join(), 400, "is 11 bytes");
    assertRejected(
        TestFile.post(port, file.getFields(1), new byte[66 << 20]).join(), 413, "64 MiB");
    assertRejected(new TestFile("x".repeat(301), 5, 10).post(port, 1), 400, "longer than 300");
    var junk = TestFile.newRequest(port, "/upload").POST(BodyPublishers.ofString("junk"));
    assertRejected(TestFile.send(junk).join(), 400, "multipart");
    junk.header("Content-Type", "multipart/form-data");
    assertRejected(TestFile.send(junk).join(), 400, "multipart");
    assertThat(getUploadDirectory(file)).doesNotExist();
  }

  @Test
  void lockTimeoutFenceAndOutageReturn503() throws Exception {
    TestFile file = new TestFile("busy", 5, 10);
    try (Lease held = acquireUploadLock(file)) {
      assertRetryable(file.post(port, 1));
      held.ensureValid();
    }
    redis.call("SET", "baton:fence:{upload:busy}", Long.toString((1L << 53) - 1));
    assertRetryable(file.post(port, 1));
    redis.call("DEL", "baton:fence:{upload:busy}");
    redis.suspend();
    try {
      assertRetryable(file.post(port, 1));
    } finally {
      redis.resume();
      awaitReady();
    }
    assertThat(directory.getTempDirectory()).isEmptyDirectory();
    file.assertFinished(port, file.post(port, 1));
  }

  @Test
  void sweepRemovesOnlyAbandonedUploads() throws Exception {
    TestFile abandoned = new TestFile("abandoned", 30, 10);
    TestFile resumed = new TestFile("resumed", 30, 10);
    TestFile locked = new TestFile("locked", 30, 10);
    for (TestFile file : List.of(abandoned, resumed, locked)) {
      parseProgress(file.post(port, 1));
      setExpired(getUploadDirectory(file));
    }
    parseProgress(resumed.post(port, 2));
    Path oldTemp = setExpired(Files.createFile(directory.newTempPath()));
    Path newTemp = Files.createFile(directory.newTempPath());

    try (Lease held = acquireUploadLock(locked)) {
      shop.getBean(UploadSweeper.class).sweep();
      held.ensureValid();
    }
    // Simulates a sweep that listed the directory just before the upload resumed.
    shop.getBean(UploadService.class).removeIfAbandoned(resumed.getHash());

    assertThat(getUploadDirectory(abandoned)).doesNotExist();
    assertThat(abandoned.probe(port, 1).statusCode()).isEqualTo(204);
    assertThat(getUploadDirectory(locked)).exists();
    assertThat(oldTemp).doesNotExist();
    assertThat(Files.deleteIfExists(newTemp)).isTrue();
    resumed.assertFinished(port, resumed.post(port, 3));
  }

  private static void awaitReady() {
    TestFile file = new TestFile("ready", 20, 10);
    await().atMost(Duration.ofSeconds(30)).until(() -> file.post(port, 1).statusCode() == 200);
  }

  private static Lease acquireUploadLock(TestFile file) {
    return shop.getBean(Baton.class).acquire("upload:" + file.getHash(), Duration.ofSeconds(10));
  }

  private static Path setExpired(Path path) throws Exception {
    return Files.setLastModifiedTime(path, FileTime.from(Instant.now().minusSeconds(36_060)));
  }

  private static Path getUploadDirectory(TestFile file) {
    return directory.getChunksRoot().resolve(file.getHash());
  }

  private static ChunkLayout getLayout(TestFile file) {
    return Chunk.parse(file.getFields(1)).layout();
  }

  private static String getDownloadName(TestFile file) throws Exception {
    ContentDisposition disposition =
        ContentDisposition.parse(
            file.download(port).headers().firstValue("Content-Disposition").orElseThrow());
    assertThat(disposition.isAttachment()).isTrue();
    return disposition.getFilename();
  }

  private static void assertRetryable(HttpResponse<String> response) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(503);
    assertThat(response.headers().firstValue("Retry-After")).isPresent();
  }
}
