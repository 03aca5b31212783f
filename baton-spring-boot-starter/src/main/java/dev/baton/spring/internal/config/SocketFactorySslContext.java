package dev.baton.spring.internal.config;

import java.security.SecureRandom;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * Adapts Jedis's {@link SSLSocketFactory} to the {@link SSLContext} that Baton takes. The Redis
 * store calls only {@link #getSocketFactory}.
 */
final class SocketFactorySslContext extends SSLContext {
  SocketFactorySslContext(SSLSocketFactory socketFactory) {
    super(new Spi(socketFactory), null, "TLS");
  }

  private static final class Spi extends SSLContextSpi {
    private final SSLSocketFactory socketFactory;

    Spi(SSLSocketFactory socketFactory) {
      this.socketFactory = socketFactory;
    }

    @Override
    protected SSLSocketFactory engineGetSocketFactory() {
      return socketFactory;
    }

    @Override
    protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {
      throw new UnsupportedOperationException();
    }

    @Override
    protected SSLServerSocketFactory engineGetServerSocketFactory() {
      throw new UnsupportedOperationException();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine() {
      throw new UnsupportedOperationException();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine(String host, int port) {
      throw new UnsupportedOperationException();
    }

    @Override
    protected SSLSessionContext engineGetServerSessionContext() {
      throw new UnsupportedOperationException();
    }

    @Override
    protected SSLSessionContext engineGetClientSessionContext() {
      throw new UnsupportedOperationException();
    }
  }
}
