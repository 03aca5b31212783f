package dev.baton.demo;

import static dev.baton.demo.DemoPage.TEST_TIMEOUT;
import static dev.baton.demo.DemoPage.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.Ports;
import dev.baton.testkit.PostgresServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The page in a real browser, with the real launcher, nodes and Redis. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PageIT {
  private static final int MIB = 1 << 20;
  private static final FileTime MODIFIED_AT = FileTime.fromMillis(1_000_000_000_000L);
  private static final String PORT = Integer.toString(Ports.free());
  private static final String RETRIED_UPLOAD_ERROR = ".*/upload.* status of 50[23].*";

  @TempDir static Path directory;
  private static Launcher demo;
  private static Browser browser;
  private static DemoPage page;

  /** Matches the console errors that a test may cause. The browser logs each failed request. */
  private String expectedErrors = RETRIED_UPLOAD_ERROR;

  @BeforeAll
  static void startDemo() throws IOException {
    demo = Launcher.start(directory.resolve("output"), Map.of(), "--port=" + PORT, "--lease=5");
    browser = Browser.start();
    page = new DemoPage(browser.driver(), "http://127.0.0.1:" + PORT + "/");
    await()
        .atMost(ShopNode.STARTUP_TIMEOUT)
        .failFast(() -> !demo.process().isAlive())
        .untilAsserted(() -> assertThat(demo.output()).content().contains("open at " + page.url()));
  }

  @AfterAll
  static void stopDemoAndBrowser() throws IOException {
    if (browser != null) {
      browser.driver().quit();
    }
    stopDemo();
  }

  private static void stopDemo() throws IOException {
    List<ProcessHandle> children = demo.process().children().toList();
    demo.close();
    waitUntil(() -> assertThat(children).noneMatch(ProcessHandle::isAlive));
  }

  @BeforeEach
  void openPage() {
    page.open();
    page.recordStatuses();
  }

  @AfterEach
  void assertNoExternalRequestOrConsoleError() {
    assertThat(browser.drainRequestUrls()).isNotEmpty().allMatch(url -> url.startsWith(page.url()));
    assertThat(browser.drainErrors()).allMatch(error -> error.matches(expectedErrors));
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "jvm"})
  void saleWithoutBatonOversells(String lock) {
    page.startSale(lock, 20, 50);
    page.awaitEndOfSale();
    assertThat(page.getText("#result"))
        .startsWith("Oversold by " + (page.getNumber("#sold") - 20) + ".");
  }

  @Test
  void saleWithBatonSellsExactlyTheStock() {
    page.startSale("baton", 30, 20);
    page.awaitEndOfSale();
    assertThat(page.getText("#result")).isEqualTo("Sold exactly the stock.");
    assertThat(page.getNumber("#sold")).isEqualTo(30);
    assertThat(page.getNumber("#stock")).isZero();
  }

  @Test
  void redisRestartIsReportedForItsOwnSaleOnly() {
    page.startSale("baton", 200, 100);
    page.awaitSoldAtLeast(1);
    page.press("#restart-redis");
    page.awaitEvents("the locks and the stock are lost", "grants locks again");
    page.awaitEndOfSale();
    assertThat(page.getText("#result")).contains("Redis lost the stock");
    assertThat(page.findElement("#events").getDomProperty("textContent"))
        .as("a recovery that is shorter than the grace period of 5 s")
        .containsPattern("grants locks again after [0-4]\\.\\d s");

    page.startSale("baton", 201, 100);
    page.awaitSoldAtLeast(1);
    page.press("#stop");
    page.awaitEndOfSale();
    assertThat(page.getText("#result"))
        .isEqualTo("Stopped after " + page.getNumber("#sold") + " of 201 sales.");
    assertThat(page.getRecordedStatuses()).doesNotContain("cannot be accounted for");
  }

  /** One test, because each kill costs a node's start-up, and the later faults need the first. */
  @Test
  @Tag("slow")
  @Order(Integer.MAX_VALUE - 1)
  void nodeKilledFromOutsideIsRestartedAndFaultsStillWork() throws Exception {
    killMergingNodeDuringUpload();
    page.open();
    page.recordStatuses();
    uploadAndVerify(writeRandomFile("catalogue.pdf", 14_000_000, 1));

    page.startSale("baton", 150, 120);
    page.awaitText("#lanes", "holds", "wait");
    page.awaitSoldAtLeast(20);
    page.press("#freeze");
    page.awaitEvents("Froze node");
    assertThat(page.getText("#lanes")).contains("frozen").doesNotContain("holds");
    page.awaitEvents("Froze node", "The lock has a new holder", "runs again");
    assertThat(page.getRecordedStatuses()).containsPattern("Waiting for node \\d, which is frozen");
    page.awaitSoldAtLeast(page.getNumber("#sold") + 10);
    assertThat(page.countHolderPixels()).isPositive();
    page.saveScreenshot("page.png");

    page.recordStatuses();
    page.press("#kill");
    page.awaitText("#lanes", "down");
    page.awaitEvents("Killed node", "is back");
    page.awaitEndOfSale();
    assertThat(page.getRecordedStatuses()).containsPattern("5 s lease of node \\d to expire");
    assertThat(page.getText("#lanes")).doesNotContain("down");
    assertThat(page.getNumber("#lost")).isPositive();
    assertThat(page.getNumber("#sold")).isBetween(150 - page.getNumber("#lost"), 150);
    assertThat(page.getNumber("#stock")).isZero();
    assertThat(page.findElement("#result").getDomAttribute("class")).contains("good");
  }

  private static void killMergingNodeDuringUpload() throws Exception {
    page.driver()
        .executeScript(
            """
            window.largestRead = 0;
            const { arrayBuffer } = Blob.prototype;
            Blob.prototype.arrayBuffer = function () {
              largestRead = Math.max(largestRead, this.size);
              return arrayBuffer.call(this);
            };
            """);
    Path file = writeRandomFile("video.mp4", 64 * MIB, 1);
    List<NodeProcess> nodes = NodeProcess.parseAll(Files.readString(demo.output()));
    page.chooseFile(file);
    NodeProcess merging =
        await()
            .pollInterval(Duration.ofMillis(20))
            .atMost(TEST_TIMEOUT)
            .until(
                () -> nodes.stream().filter(NodeProcess::isMerging).findAny(), Optional::isPresent)
            .orElseThrow();
    ProcessHandle.of(merging.pid()).orElseThrow().destroyForcibly();

    verifyUpload(file);
    assertThat(page.getRecordedStatuses())
        .contains("Waiting for the 5 s lease of node " + merging.number() + " to expire");
    assertThat(page.driver().executeScript("return largestRead")).isEqualTo((long) MIB);
    page.awaitEvents("Node " + merging.number() + " exited", "is back");
  }

  @Test
  void uploadUsesSeveralNodesAndSendsNoChunkTwice() throws Exception {
    Path file = writeRandomFile("<img src=x onerror=alert(1)> & co.bin", 9_500_000, 1);
    uploadAndVerify(file);
    assertThat(page.getChunkLabels()).hasSize(10).isSubsetOf("1", "2", "3");
    assertThat(page.getChunkLabels().stream().distinct()).hasSizeGreaterThan(1);

    page.open();
    uploadAndVerify(file);
    assertThat(page.getChunkLabels()).containsOnly("✓");
  }

  @Test
  void filesWithEqualMetadataAreStoredSeparately() throws Exception {
    uploadAndVerify(writeFile("payment.txt", "pay Alice 100".getBytes(UTF_8)));
    uploadAndVerify(writeFile("payment.txt", "pay Bobby 999".getBytes(UTF_8)));
    uploadAndVerify(writeFile("copy.txt", "pay Bobby 999".getBytes(UTF_8)));
  }

  @Test
  void uploadInterruptedByReloadResumesOnlyWithTheSameContent() throws Throwable {
    Path file = writeRandomFile("backup.bin", 12 * MIB, 1);
    page.runThrottled(() -> {
      chooseAndAwaitFirstChunk(file);
      page.reload();
    });
    page.awaitText("#uploads", "backup.bin", "Interrupted at", "Resume");
    page.saveScreenshot("page-interrupted.png");

    uploadAndVerify(writeRandomFile("backup.bin", 12 * MIB, 2));
    assertThat(page.getChunkLabels()).doesNotContain("✓");

    page.driver()
        .executeScript(
            """
            arguments[0].onclick = (event) => {
              event.preventDefault();
              window.pickerOpened = true;
            };
            """,
            page.findElement("#files"));
    page.press(".resume:not([hidden]) button");
    assertThat(page.driver().executeScript("return window.pickerOpened")).isEqualTo(true);
    uploadAndVerify(file);
    assertThat(page.getChunkLabels()).contains("✓").containsAnyOf("1", "2", "3");
    assertThat(page.getText("#uploads")).doesNotContain("Interrupted");

    page.reload();
    verifyUpload(file);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void fileChangedDuringUploadFailsWithoutRetries(boolean keepModificationTime) throws Throwable {
    Path file = writeRandomFile("draft-" + keepModificationTime, 12 * MIB, 1);
    page.runThrottled(() -> {
      chooseAndAwaitFirstChunk(file);
      Files.write(file, new byte[12 * MIB]);
      if (keepModificationTime) {
        Files.setLastModifiedTime(file, MODIFIED_AT);
      }
    });
    assertThat(page.awaitEndOfUpload()).startsWith("Failed: the file changed on disk");
  }

  @Test
  void mergedFileWithOtherSha256IsNotReportedAsDone() throws Exception {
    byte[] bytes = "original".getBytes(UTF_8);
    // Another client stores other bytes under the identifier that the page derives.
    Object status =
        page.driver()
            .executeScript(
                """
                const body = new FormData();
                const fields = { identifier: arguments[0], filename: 'taken.txt', chunkNumber: 1,
                  totalChunks: 1, chunkSize: 8, currentChunkSize: 8, totalSize: 8, file: new Blob(['tampered']) };
                Object.entries(fields).forEach((field) => body.append(...field));
                return fetch('/upload', { method: 'POST', body }).then((response) => response.status);
                """,
                computeSha256((computeSha256(bytes) + "taken.txt").getBytes(UTF_8)));
    assertThat(status).isEqualTo(200L);

    page.chooseFile(writeFile("taken.txt", bytes));
    assertThat(page.awaitEndOfUpload())
        .startsWith("Failed")
        .contains("not " + computeSha256(bytes));
    assertThat(page.findElement(".result").isDisplayed()).isFalse();
  }

  @Test
  void filesWithNonAsciiNamesAreStoredSeparately() {
    // Created in the browser, because this JVM's locale may not support such file names.
    page.driver()
        .executeScript(
            """
            const chosen = new DataTransfer();
            chosen.items.add(new File(['a'], '春.txt', { lastModified: 1 }));
            chosen.items.add(new File(['b'], '秋.txt', { lastModified: 1 }));
            arguments[0].files = chosen.files;
            arguments[0].dispatchEvent(new Event('change'));
            """,
            page.findElement("#files"));
    waitUntil(() ->
        assertThat(page.getText("#uploads"))
            .contains(
                "春.txt",
                "秋.txt",
                computeSha256(new byte[] {'a'}),
                computeSha256(new byte[] {'b'})));
  }

  @Test
  void emptyFileUploadsInNarrowWindow() throws Exception {
    page.driver()
        .executeCdpCommand(
            "Emulation.setDeviceMetricsOverride",
            Map.of("width", 360, "height", 1900, "deviceScaleFactor", 1, "mobile", false));
    try {
      uploadAndVerify(writeFile("long".repeat(30), new byte[0]));
      page.saveScreenshot("page-narrow.png");
      assertThat((Long) page.driver().executeScript("return document.documentElement.scrollWidth"))
          .isLessThanOrEqualTo(360);
    } finally {
      page.driver().executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    }
  }

  /** The second launch also tests {@code --store}, which would otherwise need a third. */
  @Test
  @Tag("slow")
  @Order(Integer.MAX_VALUE)
  void relaunchResetsTheOpenPageAndShowsStartup() throws Exception {
    expectedErrors += "|.*/demo/state .*net::ERR_.*";
    uploadAndVerify(writeRandomFile("old.bin", 10, 1));
    page.startSale("baton", 3, 0);
    page.awaitEndOfSale();
    stopDemo();
    page.awaitText("#connection", "The demo does not respond");

    try (PostgresServer postgres = PostgresServer.start();
        Baton otherClient = Baton.builder().url(postgres.jdbcUrl()).connectInBackground();
        Launcher relaunched =
            Launcher.start(
                directory.resolve("second-output"),
                Map.of("DEMO_STORE_URL", postgres.jdbcUrl() + "&password=hunter2"),
                "--port=" + PORT)) {
      page.awaitText("#connection", "The demo is starting. Waiting for");
      assertThat(page.getText(".score")).isEqualTo("0 sold of 0");
      assertThat(page.getText("#uploads") + page.getText("#events")).isEmpty();
      assertThat(page.isEnabled("#start")).isFalse();

      Path file = writeRandomFile("early.bin", 10, 1);
      page.chooseFile(file);
      page.awaitText(".status", "Waiting for the demo to start");
      page.saveScreenshot("page-starting.png");
      verifyUpload(file);
      page.awaitText("#stock", "500");
      assertThat(page.findElement("#connection").isDisplayed()).isFalse();

      assertLocksSurviveRedisRestart(otherClient);
      assertThat(
              relaunched
                  .process()
                  .descendants()
                  .map(child -> child.info().commandLine().orElse("")))
          .anyMatch(line -> line.contains("shop.jar"))
          .noneMatch(line -> line.contains("hunter2"));
      assertThat(relaunched.output()).content().doesNotContain("hunter2");
    }
  }

  private static void assertLocksSurviveRedisRestart(Baton otherClient) throws Exception {
    ShopClient shop = new ShopClient(URI.create(page.url()));
    assertThat(shop.buyItem("baton", 0).body().strip()).isEqualTo("499");
    try (Lease held = otherClient.acquire(LockReport.STOCK_LOCK, TEST_TIMEOUT)) {
      // The launcher does not know this holder, so the page shows the shop's 503.
      page.startSale("baton", 4, 0);
      page.awaitText("#result", "Waiting to retry:", LockReport.STOCK_LOCK);
      page.press("#stop");
      page.awaitText("#result", "Stopped before the sale began.");

      page.awaitText("#fault-hint", "which no button affects");
      page.press("#restart-redis");
      page.awaitEvents("they are unaffected");
      assertThat(held.isValid()).isTrue();
    }
    waitUntil(() -> assertThat(shop.buyItem("baton", 0).body()).contains("Sold out"));
  }

  /** Every file has the same modification time, in a directory of its own. */
  private static Path writeFile(String name, byte[] bytes) throws IOException {
    Path file = Files.write(Files.createTempDirectory(directory, "file").resolve(name), bytes);
    return Files.setLastModifiedTime(file, MODIFIED_AT);
  }

  private static Path writeRandomFile(String name, int size, long seed) throws IOException {
    byte[] bytes = new byte[size];
    new Random(seed).nextBytes(bytes);
    return writeFile(name, bytes);
  }

  private static void chooseAndAwaitFirstChunk(Path file) {
    page.chooseFile(file);
    waitUntil(() -> assertThat(page.getChunkLabels()).containsAnyOf("1", "2", "3"));
  }

  private static void uploadAndVerify(Path file) throws Exception {
    page.chooseFile(file);
    verifyUpload(file);
  }

  private static void verifyUpload(Path file) throws Exception {
    assertThat(page.awaitEndOfUpload()).startsWith("Done");
    String expectedSha256 = computeSha256(Files.readAllBytes(file));
    assertThat(page.getText(".name")).isEqualTo(file.getFileName().toString());
    assertThat(page.getText(".result code")).isEqualTo(expectedSha256);
    try (InputStream download =
        URI.create(page.findElement(".result a").getDomProperty("href")).toURL().openStream()) {
      assertThat(computeSha256(download.readAllBytes())).isEqualTo(expectedSha256);
    }
  }

  private static String computeSha256(byte[] bytes) throws Exception {
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
  }

  /** A node's first process, as the launcher printed it. */
  private record NodeProcess(int number, long pid, URI url) {
    static List<NodeProcess> parseAll(String output) {
      return Pattern.compile("Starting shop node (\\d) \\(process (\\d+)\\) at (\\S+)\\.")
          .matcher(output)
          .results()
          .map(match ->
              new NodeProcess(
                  Integer.parseInt(match.group(1)),
                  Long.parseLong(match.group(2)),
                  URI.create(match.group(3))))
          .toList();
    }

    boolean isMerging() {
      try (InputStream report = url.resolve("/actuator/baton").toURL().openStream()) {
        return new String(report.readAllBytes(), UTF_8).contains("SharedDirectory.merge");
      } catch (IOException e) {
        throw new AssertionError("Node " + number + " did not respond", e);
      }
    }
  }
}
