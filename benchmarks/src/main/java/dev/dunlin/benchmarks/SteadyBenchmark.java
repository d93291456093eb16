package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.ControlPlane;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Schedulers that share one control plane and take its pods in turn, so that each meets the same drift of the machine. */
@Command(
        name = "steady",
        description = "Minutes of pods that come and go, beside kube-scheduler and other Java options. Needs KUBE_BIN.")
final class SteadyBenchmark implements Callable<Integer> {
    private static final int PODS_A_SECOND = 8;
    private static final int TURNS_A_MINUTE = 60 * PODS_A_SECOND;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Option(names = "--minutes", description = "Default 10.")
    private int minutes = 10;

    @Option(names = "--java-options", description = "Adds a Dunlin with these options. May be repeated.")
    private List<String> otherOptions = new ArrayList<>();

    /** @param waits from each pod's creation to its bind, in milliseconds */
    private record Contender(String title, String name, Child child, List<Double> waits, List<Double> cpuByMinute) {}

    @Override
    public Integer call() throws IOException, InterruptedException, GeneralSecurityException {
        String launcher = Benchmarks.launcher();
        List<Contender> contenders = new ArrayList<>();
        try (ControlPlane plane = new ControlPlane()) {
            PodWorkload workload = PodWorkload.named("basic", 1, Path.of(""));
            plane.admin().createAll(Kube.NODES, workload.nodes());
            try {
                contenders.add(
                        start("kube-scheduler", "peer", KubernetesBenchmark.kubeScheduler(plane, "peer"), plane));
                otherOptions.add(0, "");
                for (String options : otherOptions) {
                    String name = "dunlin-" + contenders.size();
                    List<String> command = List.of(
                            "env",
                            "DUNLIN_JAVA_OPTIONS=" + options,
                            launcher,
                            "kubernetes",
                            "--scheduler-name=" + name,
                            "--kubeconfig=" + plane.schedulerConfig());
                    contenders.add(start(("Dunlin " + options).strip(), name, command, plane));
                }
                createPods(workload.waiting(), contenders, plane.admin());
                for (Contender contender : contenders) {
                    report(contender);
                }
            } finally {
                contenders.forEach(contender -> contender.child().close());
            }
        }
        return 0;
    }

    private static Contender start(String title, String name, List<String> command, ControlPlane plane) {
        Child child = new Child(command, plane.directory().resolve(name + ".log"));
        return new Contender(title, name, child, new ArrayList<>(), new ArrayList<>());
    }

    /** A pod is deleted a minute after its creation. */
    private void createPods(List<ObjectNode> models, List<Contender> contenders, Kube kube)
            throws InterruptedException {
        int perMinute = TURNS_A_MINUTE * contenders.size();
        BindWatcher binds = new BindWatcher(
                kube,
                IntStream.range(0, minutes * perMinute)
                        .mapToObj(number -> "pod-" + number)
                        .collect(Collectors.toSet()));
        List<Contender> order = new ArrayList<>(contenders);
        Random random = new Random(1);
        long began = System.nanoTime();
        for (int turn = 0, number = 0; turn < minutes * TURNS_A_MINUTE; turn++) {
            Collections.shuffle(order, random);
            for (Contender contender : order) {
                ObjectNode pod = Fakes.with(
                        models.get(turn % models.size()).deepCopy(),
                        "{metadata: {name: 'pod-" + number + "'}, spec: {schedulerName: '" + contender.name() + "'}}");
                TimeUnit.NANOSECONDS.sleep(
                        began + number * TimeUnit.MINUTES.toNanos(1) / perMinute - System.nanoTime());
                long sent = System.nanoTime();
                kube.create(Kube.PODS, pod);
                contender.waits().add((requireNonNull(binds.next(PATIENCE), "a pod was not bound") - sent) / 1e6);
                if (number >= perMinute) {
                    kube.delete(Kube.PODS + "/pod-" + (number - perMinute));
                }
                number++;
            }
            if ((turn + 1) % TURNS_A_MINUTE == 0) {
                contenders.forEach(contender -> contender
                        .cpuByMinute()
                        .add(Benchmarks.cpuSeconds(contender.child().process())));
            }
        }
        print("%,d pods for each in %.0f s", minutes * TURNS_A_MINUTE, Benchmarks.secondsSince(began));
    }

    private void report(Contender contender) throws IOException {
        double[] waits = contender.waits().stream().mapToDouble(wait -> wait).toArray();
        double[] lastWaits = contender.waits().stream()
                .skip(waits.length - TURNS_A_MINUTE)
                .mapToDouble(wait -> wait)
                .toArray();
        List<Double> cpu = contender.cpuByMinute();
        print(
                "%s: median wait %.1f ms (last minute %.1f), 99th percentile %.1f ms, %.1f s of CPU (last minute %.1f), %.0f MiB",
                contender.title(),
                Benchmarks.percentile(waits, 50),
                Benchmarks.percentile(lastWaits, 50),
                Benchmarks.percentile(waits, 99),
                cpu.get(minutes - 1),
                cpu.get(minutes - 1) - (minutes == 1 ? 0 : cpu.get(minutes - 2)),
                SchedulerRun.peakMebibytes(contender.child().process()));
    }
}
