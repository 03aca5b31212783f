package dev.baton.cli;

import java.lang.reflect.Proxy;
import java.util.function.IntConsumer;

/** {@code sun.misc.Signal} by reflection: javac's warning about it cannot be suppressed. */
final class Signals {
  private Signals() {}

  /** Runs {@code action} with the signal's number, on a new thread each time. */
  static void registerHandler(String name, IntConsumer action) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object signal = signalType.getConstructor(String.class).newInstance(name);
      int number = (Integer) signalType.getMethod("getNumber").invoke(signal);
      Object handler =
          Proxy.newProxyInstance(
              Signals.class.getClassLoader(),
              new Class<?>[] {handlerType},
              (_, _, _) -> {
                action.accept(number);
                return null;
              });
      signalType.getMethod("handle", signalType, handlerType).invoke(null, signal, handler);
    } catch (ReflectiveOperationException e) {
      throw new UnsupportedOperationException(
          "This JVM cannot catch SIG" + name + ". Run it without -Xrs, with jdk.unsupported.", e);
    }
  }
}
