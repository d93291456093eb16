package dev.dunlin.pool.machine;

import com.sun.management.OperatingSystemMXBean;
import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Matchmaker;
import dev.dunlin.engine.cluster.Device;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.runtime.policy.PoolPolicy;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pool's one node, and its ClassAd.
 *
 * @param containerRuntimes the paths of those that are installed, the best first
 * @param concurrencyLimits the policy's, each of which is a resource of the node
 */
public record Machine(
        Node node,
        ClassAd ad,
        List<Gpu> gpus,
        Kind kind,
        List<String> containerRuntimes,
        Map<String, Integer> concurrencyLimits) {
    /** How it runs jobs. */
    public enum Kind {
        PROCESSES,
        CONTAINERS,
        /** It has no volume that its containers can share. */
        CONTAINERS_WITHOUT_FILES
    }

    public static final String GPU = Matchmaker.GPU;
    private static final String LIMIT = "concurrency limit ";

    /**
     * What an operator states in place of what would be discovered.
     *
     * @param gpuDevices those that it may use, as CUDA_VISIBLE_DEVICES would list them
     * @param attributes added to the ad, where they replace the usual ones
     */
    public record Settings(
            @Nullable String name,
            @Nullable Long millicores,
            @Nullable Long memoryBytes,
            @Nullable Integer gpus,
            @Nullable String gpuDevices,
            ClassAd attributes,
            Kind kind) {
        public static Settings discovered() {
            return new Settings(null, null, null, null, null, new ClassAd(), Kind.PROCESSES);
        }
    }

    /** Inside a container, the cores and memory are the container's. */
    public static Machine discover(Settings settings, Map<String, String> environment, Consumer<String> log) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long millicores = Objects.requireNonNullElse(settings.millicores(), 1000L * system.getAvailableProcessors());
        long memory = Objects.requireNonNullElse(settings.memoryBytes(), system.getTotalMemorySize() >> 20 << 20);
        boolean isLocal = settings.kind() == Kind.PROCESSES;
        long disk = new File(environment.getOrDefault("TMPDIR", "/tmp")).getUsableSpace() >> 10 << 10;
        List<Gpu> gpus = GpuDiscovery.find(
                isLocal ? environment : Map.of(), isLocal ? settings.gpuDevices() : null, settings.gpus(), log);
        String name = Objects.requireNonNullElse(settings.name(), HostIdentity.NAME);
        Expression cpus = JobAd.number(JobSpec.Request.ofCores(millicores).cpus());

        ClassAd ad = new ClassAd()
                .put("MyType", "Machine")
                .put("Name", name)
                .put("Machine", HostIdentity.NAME)
                .put("Arch", HostIdentity.ARCH)
                .put("OpSys", HostIdentity.OP_SYS)
                .put("FileSystemDomain", HostIdentity.NAME)
                .put("UidDomain", HostIdentity.NAME)
                .put("HasFileTransfer", true)
                .put("DetectedCpus", system.getAvailableProcessors())
                .put("DetectedMemory", system.getTotalMemorySize() >> 20);
        for (String prefix : List.of("", "Total")) {
            ad.put(prefix + "Cpus", cpus)
                    .put(prefix + "Memory", memory >> 20)
                    .put(prefix + "Disk", disk >> 10)
                    .put(prefix + "GPUs", gpus.size());
        }
        Expression stated = settings.attributes().get("HasContainer");
        List<String> runtimes =
                isLocal && (stated == null || stated.evaluate(ad).isTrue())
                        ? ContainerRuntimes.find(environment)
                        : List.of();
        ad.put("HasContainer", !isLocal || !runtimes.isEmpty());
        runtimes.forEach(runtime -> ad.put(ContainerRuntimes.isPodman(runtime) ? "HasDocker" : "HasSingularity", true));
        if (isLocal) {
            describeSystem(ad);
        }
        describeGpus(ad, gpus);
        settings.attributes().forEach(ad::put);
        if (ad.get("Start") != null && ad.get(Matchmaker.REQUIREMENTS) == null) {
            ad.put(Matchmaker.REQUIREMENTS, new Expression.Name("Start"));
        }
        Map<String, String> labels = new HashMap<>();
        settings.attributes().forEach((attribute, expression) -> {
            if (expression instanceof Expression.Literal constant) {
                labels.put(attribute, constant.value().plain());
            }
        });
        return new Machine(
                new Node(
                        name,
                        Resources.of(millicores, memory).with(GPU, gpus.size()).with(Matchmaker.DISK, disk),
                        labels,
                        List.of(),
                        Map.of(),
                        gpus.stream().map(gpu -> Device.plain(gpu.id(), GPU)).toList()),
                ad,
                gpus,
                settings.kind(),
                runtimes,
                Map.of());
    }

    /** With a policy's concurrency limits in place of any others. */
    public Machine under(PoolPolicy policy) {
        if (policy.concurrencyLimits().equals(concurrencyLimits)) {
            return this;
        }
        Map<String, Long> capacity = new HashMap<>(node.capacity().amounts());
        capacity.keySet().removeIf(name -> name.startsWith(LIMIT));
        policy.concurrencyLimits().forEach((name, cap) -> capacity.put(LIMIT + name, (long) cap));
        return new Machine(
                new Node(
                        node.name(),
                        new Resources(capacity),
                        node.labels(),
                        node.taints(),
                        node.attachLimits(),
                        node.devices()),
                ad,
                gpus,
                kind,
                containerRuntimes,
                policy.concurrencyLimits());
    }

    /** What a job takes of it. As in HTCondor, a concurrency limit that has no cap costs nothing. */
    public Resources requestOf(JobSpec job) {
        Resources request = job.request().resources();
        for (Map.Entry<String, Integer> limit : job.rules().concurrencyLimits().entrySet()) {
            request = concurrencyLimits.containsKey(limit.getKey())
                    ? request.with(LIMIT + limit.getKey(), limit.getValue())
                    : request;
        }
        return request;
    }

    public boolean runsContainers() {
        return kind != Kind.PROCESSES;
    }

    private static void describeGpus(ClassAd ad, List<Gpu> gpus) {
        ad.put(
                "AvailableGPUs",
                new Expression.ListOf(gpus.stream()
                        .<Expression>map(gpu -> new Expression.AdOf(gpu.properties()))
                        .toList()));
        if (!gpus.isEmpty()) {
            gpus.get(0).properties().forEach((name, value) -> {
                if (!name.equals("Id")
                        && gpus.stream()
                                .allMatch(gpu -> value.equals(gpu.properties().get(name)))) {
                    ad.put("GPUs_" + name, value).put("CUDA" + name, value);
                }
            });
        }
    }

    private static void describeSystem(ClassAd ad) {
        String name = field("/etc/os-release", "NAME=")
                .replace("\"", "")
                .replaceFirst("^Red Hat.*", "RedHat")
                .split(" ", -1)[0];
        String[] version =
                field("/etc/os-release", "VERSION_ID=").replace("\"", "").split("\\.", -1);
        if (!name.isEmpty() && version[0].matches("\\d{1,9}")) {
            long major = Long.parseLong(version[0]);
            ad.put("OpSysName", name)
                    .put("OpSysShortName", name)
                    .put("OpSysAndVer", name + major)
                    .put("OpSysMajorVer", major)
                    .put(
                            "OpSysVer",
                            100 * major
                                    + (version.length > 1 && version[1].matches("\\d\\d?")
                                            ? Long.parseLong(version[1])
                                            : 0));
        }
        List<String> flags = List.of(field("/proc/cpuinfo", "flags").split(" "));
        Stream.of("ssse3", "sse4_1", "sse4_2", "avx", "avx2", "avx512f", "avx512dq")
                .filter(flags::contains)
                .forEach(flag -> ad.put("has_" + flag, true));
    }

    static String field(String file, String prefix) {
        try (Stream<String> lines = Files.lines(Path.of(file))) {
            return lines.filter(line -> line.startsWith(prefix))
                    .findFirst()
                    .orElse(prefix)
                    .substring(prefix.length());
        } catch (IOException absent) {
            return "";
        }
    }
}
