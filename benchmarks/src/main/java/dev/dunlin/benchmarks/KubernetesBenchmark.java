package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.testbed.ControlPlane;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin kubernetes} beside kube-scheduler, each on a fresh etcd and API server. */
@Command(name = "kubernetes", description = "The live scheduler beside kube-scheduler. Needs KUBE_BIN.")
final class KubernetesBenchmark implements Callable<Integer> {
    @Parameters(
            paramLabel = "WORKLOAD",
            description =
                    "basic, anti-affinity, spread, gpu, gpu-models, packing, preemption, latency or devices (default all).")
    private List<String> workloads = new ArrayList<>();

    @Option(names = "--traces", required = true, description = "The directory with the Alibaba GPU trace.")
    private Path traces = Path.of("");

    @Option(names = "--seed", description = "Of the synthetic workloads (default 1).")
    private long seed = 1;

    @Override
    public Integer call() throws IOException, InterruptedException, GeneralSecurityException {
        String launcher = Benchmarks.launcher();
        boolean sound = true;
        for (String name : workloads.isEmpty() ? PodWorkload.NAMES : workloads) {
            PodWorkload workload = PodWorkload.named(name, seed, traces);
            boolean oneAtATime = name.equals("latency");
            SchedulerRun peer = SchedulerRun.of(workload, oneAtATime, plane -> kubeScheduler(plane, "dunlin"));
            show(name + ", kube-scheduler", peer);
            SchedulerRun own = SchedulerRun.of(
                    workload,
                    oneAtATime,
                    plane -> List.of(
                            launcher,
                            "kubernetes",
                            "--kubeconfig",
                            plane.schedulerConfig().toString()));
            show(name + ", Dunlin", own);
            print(
                    "%s, Dunlin's part of the peer's: time %.2f, CPU %.2f, memory %.2f",
                    name,
                    own.seconds() / peer.seconds(),
                    own.cpuSeconds() / peer.cpuSeconds(),
                    own.peakMebibytes() / peer.peakMebibytes());
            sound &= own.violations().isEmpty();
        }
        return sound ? 0 : 1;
    }

    private static void show(String subject, SchedulerRun run) {
        String shares = run.placed().entrySet().stream()
                .map(share -> String.format(Locale.ROOT, "%s %.2f%%", share.getKey(), 100 * share.getValue()))
                .collect(Collectors.joining(", "));
        print(
                "%s: %.4g s, %.1f s of CPU, %.0f MiB, %d bound (%s), %d evicted, violations %s",
                subject,
                run.seconds(),
                run.cpuSeconds(),
                run.peakMebibytes(),
                run.bound(),
                shares,
                run.evicted(),
                run.violations());
    }

    /** With its default scoring, and with its client's rate limit lifted. */
    static List<String> kubeScheduler(ControlPlane plane, String name) {
        JsonNode configuration = Kube.json("""
                {apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration',
                 clientConnection: {kubeconfig: '%s', qps: 100000, burst: 100000},
                 leaderElection: {leaderElect: false}, profiles: [{schedulerName: '%s'}]}
                """.formatted(plane.schedulerConfig(), name));
        try {
            Path file = Files.writeString(plane.directory().resolve("kube-scheduler.json"), configuration.toString());
            return List.of(ControlPlane.binary("kube-scheduler"), "--config=" + file, "--secure-port=0");
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
