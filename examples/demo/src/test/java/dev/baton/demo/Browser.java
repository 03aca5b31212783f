package dev.baton.demo;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import redis.embedded.core.ExecutableProvider;

/** Headless Chromium from the PATH. Naming both programs keeps Selenium from fetching any. */
record Browser(ChromeDriver driver) {
  static Browser start() throws IOException {
    ChromeOptions options = new ChromeOptions().setBinary(findOnPath("chromium"));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1280,1060");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability(
        "goog:loggingPrefs", Map.of(LogType.BROWSER, "ALL", LogType.PERFORMANCE, "ALL"));
    ChromeDriverService service =
        new ChromeDriverService.Builder().usingDriverExecutable(findOnPath("chromedriver")).build();
    return new Browser(new ChromeDriver(service, options));
  }

  private static File findOnPath(String program) throws IOException {
    return ExecutableProvider.newExecutableInPath(program).get();
  }

  /** Returns the URLs requested since the last call. */
  List<String> drainRequestUrls() {
    return driver.manage().logs().get(LogType.PERFORMANCE).getAll().stream()
        .map(entry -> JsonParser.parseString(entry.getMessage()).getAsJsonObject())
        .map(entry -> entry.getAsJsonObject("message"))
        .filter(event -> event.get("method").getAsString().equals("Network.requestWillBeSent"))
        .map(Browser::getUrl)
        .filter(url -> !url.startsWith("data:") && !url.startsWith("chrome"))
        .toList();
  }

  private static String getUrl(JsonObject event) {
    return event.getAsJsonObject("params").getAsJsonObject("request").get("url").getAsString();
  }

  /**
   * The console's errors since the last call, which include requests that the page's policy
   * blocked.
   */
  List<String> drainErrors() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .filter(entry -> entry.getLevel().equals(Level.SEVERE))
        .map(LogEntry::getMessage)
        .toList();
  }
}
