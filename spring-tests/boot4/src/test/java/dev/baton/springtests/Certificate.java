package dev.baton.springtests;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import okhttp3.tls.HeldCertificate;

/** One self-signed certificate for both ends, since Redis asks for the client's too. */
record Certificate(Path file, Path key) {

  static Certificate createIn(Path directory) throws IOException {
    HeldCertificate held =
        new HeldCertificate.Builder().addSubjectAlternativeName("127.0.0.1").build();
    return new Certificate(
        Files.writeString(directory.resolve("cert.pem"), held.certificatePem()),
        Files.writeString(directory.resolve("key.pem"), held.privateKeyPkcs8Pem()));
  }

  String[] toRedisArguments(int tlsPort, String... more) {
    Stream<String> tls =
        Stream.of(
            "--tls-port", String.valueOf(tlsPort),
            "--tls-cert-file", file.toString(),
            "--tls-key-file", key.toString(),
            "--tls-ca-cert-file", file.toString());
    return Stream.concat(tls, Stream.of(more)).toArray(String[]::new);
  }

  TestApplication configureBundle(TestApplication app) {
    return app.set("spring.data.redis.ssl.bundle", "redis")
        .set("spring.ssl.bundle.pem.redis.truststore.certificate", file.toUri())
        .set("spring.ssl.bundle.pem.redis.keystore.certificate", file.toUri())
        .set("spring.ssl.bundle.pem.redis.keystore.private-key", key.toUri());
  }
}
