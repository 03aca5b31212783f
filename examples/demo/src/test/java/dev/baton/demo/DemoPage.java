package dev.baton.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chromium.ChromiumNetworkConditions;

/** The page object of the browser tests. A selector for an upload finds the newest card. */
record DemoPage(ChromeDriver driver, String url) {
  static final Duration TEST_TIMEOUT = Duration.ofMinutes(3);

  static void waitUntil(ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(200))
        .ignoreExceptionsInstanceOf(WebDriverException.class) // The page may be reloading.
        .atMost(TEST_TIMEOUT)
        .untilAsserted(assertion);
  }

  /** Opens the page without the upload cards of earlier tests. */
  void open() {
    if (url.equals(driver.getCurrentUrl())) {
      // Runs after the page's own listener, which saves the cards.
      driver.executeScript("addEventListener('pagehide', () => sessionStorage.clear())");
    }
    driver.get(url);
    awaitText("#lanes", "Node 3");
  }

  void reload() {
    driver.navigate().refresh();
  }

  void startSale(String lock, int items, int workMillis) {
    findElement("[value=" + lock + "]").sendKeys(Keys.SPACE);
    Map.of("items", items, "work", workMillis)
        .forEach((name, value) -> {
          findElement("[name=" + name + "]").clear();
          findElement("[name=" + name + "]").sendKeys(value.toString());
        });
    press("#start");
    // Each sale in the tests differs from the others in its size or its lock.
    waitUntil(() ->
        assertThat(getText(".score"))
            .contains("of " + items + " ")
            .containsIgnoringCase(lock.equals("none") ? "no lock" : lock));
  }

  void awaitSoldAtLeast(int count) {
    waitUntil(() -> assertThat(getNumber("#sold")).isGreaterThanOrEqualTo(count));
  }

  void awaitEndOfSale() {
    awaitEnabled("#start");
  }

  void awaitEvents(String... phrases) {
    waitUntil(() ->
        assertThat(findElement("#events").getDomProperty("textContent"))
            .as(getText("#fault-error"))
            .containsSubsequence(phrases));
  }

  void chooseFile(Path file) {
    findElement("#files").sendKeys(file.toString());
  }

  /** Returns the status of the newest upload, once it has succeeded or failed. */
  String awaitEndOfUpload() {
    waitUntil(() -> assertThat(getText(".status")).containsPattern("^(Done|Failed)"));
    return getText(".status");
  }

  List<String> getChunkLabels() {
    return List.of(findElement(".chunks").getDomProperty("textContent").split(""));
  }

  /** Limits uploads to about 1 MB/s while {@code action} runs. */
  void runThrottled(ThrowingRunnable action) throws Throwable {
    ChromiumNetworkConditions conditions = new ChromiumNetworkConditions();
    conditions.setUploadThroughput(1 << 20);
    driver.setNetworkConditions(conditions);
    try {
      action.run();
    } finally {
      driver.deleteNetworkConditions();
    }
  }

  /** Starts to record every status that the page shows, however briefly. */
  void recordStatuses() {
    driver.executeScript(
        """
        window.statuses = new Set();
        new MutationObserver(() => {
          document.querySelectorAll('[role=status]').forEach((status) => statuses.add(status.textContent));
        }).observe(document.body, { subtree: true, childList: true });
        """);
  }

  /** Returns the recorded statuses, one per line. */
  String getRecordedStatuses() {
    return (String) driver.executeScript("return [...statuses].join('\\n')");
  }

  /** Uses the keyboard, which must work for every button. */
  void press(String button) {
    awaitEnabled(button);
    findElement(button).sendKeys(Keys.ENTER);
  }

  boolean isEnabled(String button) {
    return !"true".equals(findElement(button).getDomAttribute("aria-disabled"));
  }

  private void awaitEnabled(String button) {
    waitUntil(() -> assertThat(isEnabled(button)).as(button + " is enabled").isTrue());
  }

  void awaitText(String selector, String... phrases) {
    waitUntil(() -> assertThat(getText(selector)).contains(phrases));
  }

  /** Counts the timeline's pixels in the holder's color. */
  long countHolderPixels() {
    return (Long)
        driver.executeScript(
            """
            const canvas = document.getElementById('timeline');
            const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
            return new Uint32Array(data.buffer).filter((abgr) => abgr === 0xffd15f1d).length;
            """);
  }

  void saveScreenshot(String name) throws IOException {
    Files.write(Path.of("target", name), driver.getScreenshotAs(OutputType.BYTES));
  }

  WebElement findElement(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  String getText(String selector) {
    return findElement(selector).getText();
  }

  int getNumber(String selector) {
    return Integer.parseInt(getText(selector));
  }
}
