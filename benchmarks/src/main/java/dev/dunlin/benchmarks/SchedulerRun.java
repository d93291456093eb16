package dev.dunlin.benchmarks;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.ControlPlane;
import dev.dunlin.testbed.DeviceFakes;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import dev.dunlin.testbed.Violations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * One scheduler on one workload, on a control plane of its own, measured from outside.
 *
 * @param seconds from the start of the process to the last bind; for pods that come one at a time, the median of their waits
 * @param cpuSeconds up to the last bind
 * @param placed by resource, the share of what was asked for
 */
record SchedulerRun(
        double seconds,
        double cpuSeconds,
        double peakMebibytes,
        int bound,
        Map<String, Double> placed,
        int evicted,
        Set<String> violations) {
    private static final Duration FIRST_PATIENCE = Duration.ofSeconds(60);
    private static final Duration QUIET = Duration.ofSeconds(10);
    private static final int WARM_UP_PODS = 5;
    private static final long GAP_MILLIS = 50;

    /** @param command the scheduler's, for a control plane */
    static SchedulerRun of(PodWorkload workload, boolean oneAtATime, Function<ControlPlane, List<String>> command)
            throws IOException, GeneralSecurityException, InterruptedException {
        try (ControlPlane plane = new ControlPlane()) {
            Kube kube = plane.admin();
            kube.addPriorityClass("high", "value: 1000");
            kube.createAll(Kube.NODES, workload.nodes());
            kube.createAll(Kube.PODS, workload.running());
            kube.createAll(Kube.PODS, oneAtATime ? List.of() : workload.waiting());
            if (workload.hasClaims()) {
                addDevicesAndClaims(workload, plane);
            }
            Set<String> names = workload.waiting().stream().map(Fakes::nameOf).collect(Collectors.toSet());
            BindWatcher binds = new BindWatcher(kube, names);
            // Lets the server finish with the objects that it has just been given.
            Thread.sleep(1_000);
            long start = System.nanoTime();
            double seconds;
            double[] cpuSeconds = {0};
            double peak;
            try (Child scheduler =
                    new Child(command.apply(plane), plane.directory().resolve("scheduler.log"))) {
                Runnable sample = () -> cpuSeconds[0] = Benchmarks.cpuSeconds(scheduler.process());
                seconds = oneAtATime
                        ? medianWait(workload, kube, binds, sample)
                        : (lastBind(names.size(), binds, sample) - start) / 1e9;
                scheduler.requireRunning();
                peak = peakMebibytes(scheduler.process());
            }
            List<JsonNode> pods = kube.items(Kube.PODS);
            List<JsonNode> bound = pods.stream()
                    .filter(pod -> names.contains(Fakes.nameOf(pod))
                            && !Fakes.nodeOf(pod).isEmpty())
                    .toList();
            Map<String, Long> got = Violations.requestsOf(bound);
            Map<String, Double> placed = new TreeMap<>();
            Violations.requestsOf(workload.waiting())
                    .forEach(
                            (resource, asked) -> placed.put(resource, (double) got.getOrDefault(resource, 0L) / asked));
            int evicted = workload.running().size() + names.size() - pods.size();
            Set<String> violations = new TreeSet<>(Violations.in(kube.items(Kube.NODES), pods));
            violations.addAll(DeviceFakes.violations(kube.items(DeviceFakes.CLAIMS), pods));
            return new SchedulerRun(seconds, cpuSeconds[0], peak, bound.size(), placed, evicted, violations);
        }
    }

    /** The claim controller has made every claim before the scheduler starts, and goes on running. */
    private static void addDevicesAndClaims(PodWorkload workload, ControlPlane plane) throws InterruptedException {
        Kube kube = plane.admin();
        kube.create(DeviceFakes.CLASSES, DeviceFakes.deviceClass());
        kube.create(DeviceFakes.TEMPLATES, DeviceFakes.template("one", ""));
        kube.createAll(
                DeviceFakes.SLICES,
                workload.nodes().stream()
                        .map(node -> DeviceFakes.slice(Fakes.nameOf(node), PodWorkload.DEVICES, ""))
                        .toList());
        plane.startControllers(ControlPlane.CLAIM_CONTROLLER);
        do {
            Thread.sleep(5_000);
        } while (!kube.items(Kube.PODS).stream()
                .allMatch(pod -> pod.path("status").has("resourceClaimStatuses")));
    }

    private static long lastBind(int pods, BindWatcher binds, Runnable sample) throws InterruptedException {
        long last = requireNonNull(binds.next(FIRST_PATIENCE), "no pod was bound");
        for (int bound = 1; bound < pods; bound++) {
            Long next = binds.next(Duration.ofMillis(100));
            if (next == null) {
                sample.run();
                next = binds.next(QUIET);
            }
            if (next == null) {
                return last;
            }
            last = next;
        }
        sample.run();
        return last;
    }

    private static double medianWait(PodWorkload workload, Kube kube, BindWatcher binds, Runnable sample)
            throws InterruptedException {
        List<Double> waits = new ArrayList<>();
        for (ObjectNode pod : workload.waiting()) {
            long sent = System.nanoTime();
            kube.create(Kube.PODS, pod);
            waits.add((requireNonNull(binds.next(FIRST_PATIENCE), "a pod was not bound") - sent) / 1e9);
            Thread.sleep(GAP_MILLIS);
        }
        sample.run();
        return Benchmarks.percentile(
                waits.stream().skip(WARM_UP_PODS).mapToDouble(wait -> wait).toArray(), 50);
    }

    static double peakMebibytes(Process process) throws IOException {
        return Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
                .sum();
    }
}
