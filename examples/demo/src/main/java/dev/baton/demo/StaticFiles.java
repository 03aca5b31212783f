package dev.baton.demo;

import java.io.IOException;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** The page's files. They are read once, so that another build cannot change them midway. */
final class StaticFiles {
  private static final List<String> SCRIPTS =
      List.of(
          "main.js",
          "sale.js",
          "timeline.js",
          "upload.js",
          "upload-card.js",
          "file-reader.js",
          "stall.js",
          "dom.js",
          "hash-wasm/sha256.umd.min.js",
          "simple-uploader/uploader.min.js");

  private StaticFiles() {}

  static void addTo(ReverseProxy proxy) throws IOException {
    add(proxy, "/", "index.html", "text/html");
    add(proxy, "/demo/style.css", "style.css", "text/css");
    add(proxy, "/demo/icon.svg", "icon.svg", "image/svg+xml");
    for (String script : SCRIPTS) {
      add(proxy, "/demo/" + script, script, "text/javascript");
    }
  }

  private static void add(ReverseProxy proxy, String path, String file, String type)
      throws IOException {
    byte[] body = IOUtils.resourceToByteArray("page/" + file, StaticFiles.class.getClassLoader());
    proxy.addRoute(path, exchange -> HttpResponses.send(exchange, 200, type, body));
  }
}
