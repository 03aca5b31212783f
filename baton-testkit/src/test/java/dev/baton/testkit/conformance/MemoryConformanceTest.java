package dev.baton.testkit.conformance;

import java.util.UUID;

class MemoryConformanceTest extends StoreConformance implements EngineConformance {
  MemoryConformanceTest() {
    super(new Memory("memory:" + UUID.randomUUID()));
  }

  private record Memory(String url) implements StoreFixture {}
}
