package dev.baton.bench;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The workloads and libraries that are compared on one kind of store.
 *
 * @param subjects the libraries whose throughput is reported as a ratio
 * @param peers the libraries that the subjects are compared with
 */
record Suite(
    Supplier<Deployment> deployment,
    List<Workload> workloads,
    List<Library> subjects,
    List<Peer> peers,
    List<Target> targets,
    MeasurementConfig config) {

  Suite(
      Supplier<Deployment> deployment,
      List<Workload> workloads,
      List<Library> subjects,
      List<Peer> peers,
      List<Target> targets) {
    this(deployment, workloads, subjects, peers, targets, MeasurementConfig.DEFAULT);
  }

  /** A library to compare with. In each workload, its fastest mode is used. */
  record Peer(String title, List<Library> modes) {
    static Peer of(Library library) {
      return new Peer(library.title, List.of(library));
    }
  }

  /** Baton's primitives on any store, each of which should be twice as fast as the peer's. */
  static Suite primitives(Supplier<Deployment> deployment, Peer peer) {
    List<Workload> workloads =
        List.of(
            Workload.READ_90,
            Workload.READ_50,
            Workload.SEMAPHORE,
            Workload.TRANSFER,
            Workload.LEADER,
            Workload.RUN_ONCE);
    return new Suite(
        deployment,
        workloads,
        List.of(Library.BATON),
        List.of(peer),
        workloads.stream()
            .map(workload -> Target.speed(workload, Library.BATON, 2, peer))
            .toList());
  }

  /** Compares Baton's other APIs with {@code acquire}. */
  static Suite interfaces(Supplier<Deployment> deployment) {
    Peer acquire = new Peer("acquire", List.of(Library.BATON));
    List<Workload> workloads = List.of(Workload.SOLO, Workload.SPREAD, Workload.HOT);
    List<Library> interfaces =
        List.of(Library.BATON_ANNOTATION, Library.BATON_LOCK_VIEW, Library.BATON_ASYNC);
    return new Suite(
        deployment,
        workloads,
        interfaces,
        List.of(acquire),
        interfaces.stream()
            .flatMap(row ->
                workloads.stream().map(workload -> Target.speed(workload, row, 0.9, acquire)))
            .toList());
  }

  /** Compares Baton with the usual lock library for a store that writes to disk. */
  static Suite onDisk(Supplier<Deployment> deployment, Library library, double spreadTarget) {
    Peer peer = Peer.of(library);
    return new Suite(
        deployment,
        List.of(Workload.SOLO, Workload.SPREAD, Workload.HOT),
        List.of(Library.BATON),
        List.of(peer),
        List.of(
            Target.speed(Workload.SOLO, Library.BATON, 1, peer),
            Target.speed(Workload.SPREAD, Library.BATON, spreadTarget, peer),
            Target.speed(Workload.HOT, Library.BATON, 3, peer)),
        MeasurementConfig.ON_DISK);
  }

  /**
   * Compares Baton with its baseline on any workloads, or on the store's own if none is selected.
   */
  static Suite againstBaseline(Store store, List<Workload> selected) {
    Suite storeSuite = store.suite();
    List<Workload> available =
        Stream.of(Workload.values())
            .filter(workload -> store == Store.REDIS || workload.distance == Workload.Distance.NEAR)
            .toList();
    return new Suite(
        store::deploy,
        selected.isEmpty() ? storeSuite.workloads() : Options.select(selected, available),
        List.of(Library.BATON),
        List.of(Peer.of(Library.BATON_BASELINE)),
        List.of(),
        storeSuite.config());
  }

  List<Library> libraries() {
    return Stream.concat(subjects.stream(), peers.stream().flatMap(peer -> peer.modes().stream()))
        .toList();
  }
}
