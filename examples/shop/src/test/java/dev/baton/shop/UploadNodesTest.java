package dev.baton.shop;

import static dev.baton.shop.TestFile.parseProgress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.baton.testkit.ChildJvm;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Uploads through three shop processes, each with 256 MB of heap. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UploadNodesTest {
  private static final int MIB = 1 << 20;
  private static final Duration TEST_TIMEOUT = Duration.ofMinutes(2);
  private static final List<Node> nodes = new ArrayList<>();

  @TempDir private static Path root;
  private static RedisServer redis;

  private record Node(ChildJvm jvm, int port, Path log) {}

  @BeforeAll
  static void start() {
    redis = RedisServer.start();
    List<String> jvmOptions = new ArrayList<>(List.of("-Xmx256m"));
    // The compiler options of this module's pom.xml.
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.startsWith("-XX:"))
        .forEach(jvmOptions::add);
    for (int i = 0; i < 3; i++) {
      int port = Ports.free();
      Path log = root.resolve(port + ".log");
      ChildJvm jvm =
          ChildJvm.start(
              ShopApplication.class,
              jvmOptions,
              "--server.port=" + port,
              "--spring.data.redis.url=" + redis.url() + "?grace=0",
              "--spring.datasource.url=jdbc:h2:mem:shop",
              "--baton.lease=5s",
              "--shop.files=" + root,
              "--shop.sweep-every=1s",
              "--logging.file.name=" + log);
      nodes.add(new Node(jvm, port, log));
    }
    TestFile file = new TestFile("ready", 20, 10);
    for (Node node : nodes) {
      await()
          .atMost(TEST_TIMEOUT)
          .ignoreExceptions()
          .until(() -> file.post(node.port(), 1).statusCode() == 200);
    }
  }

  @AfterAll
  static void stop() {
    nodes.forEach(node -> node.jvm().close());
    redis.close();
  }

  @Test
  void concurrentChunksAreEachCountedAndMergedOnce() throws Exception {
    for (int round = 0; round < 3; round++) {
      TestFile file = new TestFile("crowd" + round, 30_500, 1000);
      List<HttpResponse<String>> responses = postConcurrently(file, IntStream.rangeClosed(1, 30));

      assertThat(responses)
          .map(response -> parseProgress(response).get("received").asInt())
          .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, 30).boxed().toList());
      file.assertFinished(getPort(round), file.probe(getPort(round), 1));
      assertThat(countMerges(file)).isEqualTo(1);
    }
  }

  @Test
  void duplicatesOfLastChunkWaitForOneMerge() throws Exception {
    TestFile file = new TestFile("copies", 8 * MIB, MIB);
    file.postUpTo(getPort(0), 7);
    for (HttpResponse<String> response :
        postConcurrently(file, IntStream.generate(() -> 8).limit(9))) {
      file.assertFinished(getPort(1), response);
    }
    assertThat(countMerges(file)).isEqualTo(1);
  }

  @Test
  @Tag("slow")
  void uploadsFileOfTwoGibibytes() throws Exception {
    long size = 2048L * MIB + 1;
    TestFile file = new TestFile("large", size, 8 * MIB);
    for (int first = 1; first <= file.getChunkCount(); first += 3) {
      postConcurrently(file, IntStream.rangeClosed(first, file.getChunkCount()).limit(3))
          .forEach(TestFile::parseProgress);
    }
    file.assertFinished(getPort(1), file.probe(getPort(2), 1));
  }

  @Test
  void scheduledSweepRemovesAbandonedUpload() throws Exception {
    TestFile file = new TestFile("abandoned", 20, 10);
    parseProgress(file.post(getPort(0), 1));
    Files.setLastModifiedTime(getUploadDirectory(file), FileTime.fromMillis(1000));
    await().atMost(TEST_TIMEOUT).until(() -> Files.notExists(getUploadDirectory(file)));
  }

  @Test
  void nodeSuspendedDuringMergeCannotReplaceMergedFile() throws Exception {
    TestFile file = new TestFile("frozen", 192 * MIB, 8 * MIB);
    CompletableFuture<HttpResponse<String>> late = startMergeOnFirstNode(file);
    HttpResponse<String> response;
    FileTime written;
    nodes.get(0).jvm().suspend();
    try {
      assertThat(getContentPath(file)).doesNotExist();
      response = file.probe(getPort(1), 1);
      written = Files.getLastModifiedTime(getContentPath(file));
    } finally {
      nodes.get(0).jvm().resume();
    }

    assertThat(late.join().statusCode()).as(late.join().body()).isEqualTo(503);
    assertThat(Files.getLastModifiedTime(getContentPath(file))).isEqualTo(written);
    file.assertFinished(getPort(0), response);
    assertThat(getUploadDirectory(file)).doesNotExist();
  }

  @Test
  @Order(Integer.MAX_VALUE) // It leaves a node dead.
  void nodeKilledDuringMergeLosesNoChunk() throws Exception {
    TestFile file = new TestFile("killed", 192 * MIB, 8 * MIB);
    CompletableFuture<HttpResponse<String>> broken = startMergeOnFirstNode(file);
    nodes.get(0).jvm().kill();
    assertThat(broken).failsWithin(TEST_TIMEOUT);
    assertThat(file.download(getPort(1)).statusCode()).isEqualTo(404);

    file.assertFinished(getPort(2), file.probe(getPort(1), 1));
    assertThat(getUploadDirectory(file)).doesNotExist();
  }

  private static CompletableFuture<HttpResponse<String>> startMergeOnFirstNode(TestFile file) {
    file.postUpTo(getPort(1), file.getChunkCount() - 1);
    CompletableFuture<HttpResponse<String>> response =
        file.postAsync(getPort(0), file.getChunkCount());
    await()
        .atMost(TEST_TIMEOUT)
        .pollInterval(Duration.ofMillis(2))
        .until(() -> {
          try (Stream<Path> all = Files.walk(getUploadDirectory(file))) {
            return all.anyMatch(path -> path.endsWith("content"));
          }
        });
    return response;
  }

  private static List<HttpResponse<String>> postConcurrently(TestFile file, IntStream numbers) {
    List<CompletableFuture<HttpResponse<String>>> responses = new ArrayList<>();
    numbers.forEach(number -> responses.add(file.postAsync(getPort(responses.size()), number)));
    return responses.stream().map(CompletableFuture::join).toList();
  }

  private static long countMerges(TestFile file) throws IOException {
    long merges = 0;
    for (Node node : nodes) {
      merges +=
          Files.readAllLines(node.log()).stream()
              .filter(line -> line.endsWith("Merging upload " + file.getHash()))
              .count();
    }
    return merges;
  }

  private static int getPort(int index) {
    return nodes.get(index % nodes.size()).port();
  }

  private static Path getUploadDirectory(TestFile file) {
    return root.resolve("upload-chunks").resolve(file.getHash());
  }

  private static Path getContentPath(TestFile file) {
    return root.resolve("upload-files").resolve(file.getHash()).resolve("content");
  }
}
