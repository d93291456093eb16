package dev.dunlin.pool.machine;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the machine's GPUs with {@code nvidia-smi}. */
final class GpuDiscovery {
    private static final Pattern DEVICE = Pattern.compile("GPU \\d+:.*\\(UUID: (\\S+)\\)");

    /** As in {@code MIG 3g.20gb Device 0: (UUID: MIG-...)}. */
    private static final Pattern INSTANCE =
            Pattern.compile("MIG (\\S*?(\\d{1,6})gb\\S*)\\s+Device\\s+\\d+: \\(UUID: (\\S+)\\)");

    private record Instance(String profile, long gigabytes, String id) {}

    private GpuDiscovery() {}

    /**
     * A device that is split into MIG instances counts as those.
     *
     * @param mask as CUDA_VISIBLE_DEVICES; null for all
     * @param wanted null for as many as there are. If the tool lists none, they are taken from the mask or numbered from 0
     */
    static List<Gpu> find(
            Map<String, String> environment, @Nullable String mask, @Nullable Integer wanted, Consumer<String> log) {
        List<Gpu> listed = wanted != null && wanted == 0 ? List.of() : listed(environment, log);
        Stream<Gpu> usable = listed.stream().filter(gpu -> gpu.isAmong(mask));
        if (listed.isEmpty() && wanted != null) {
            usable = (mask == null
                            ? IntStream.range(0, wanted).mapToObj(Integer::toString)
                            : Stream.of(mask.split(","))
                                    .map(String::strip)
                                    .takeWhile(name -> name.matches("\\d+|(GPU|MIG)-\\S+"))
                                    .distinct())
                    .map(Gpu::called);
        }
        List<Gpu> gpus =
                usable.limit(requireNonNullElse(wanted, Integer.MAX_VALUE)).toList();
        if (wanted != null && gpus.size() < wanted) {
            log.accept("--gpus asks for " + wanted + ", but the pool has only the " + gpus.size() + " that it can see");
        }
        return gpus;
    }

    private static List<Gpu> listed(Map<String, String> environment, Consumer<String> log) {
        Optional<String> tool = Stream.of(environment.getOrDefault("PATH", "").split(":"))
                .map(directory -> Path.of(directory, "nvidia-smi").toAbsolutePath())
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst();
        if (tool.isEmpty()) {
            return List.of();
        }
        Programs.Answer answer =
                Programs.run(tool.get(), "--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits");
        if (answer.failure() != null) {
            log.accept("cannot list the GPUs, as nvidia-smi " + answer.failure());
            return List.of();
        }
        // Old drivers refuse a query with this field in it.
        List<String> capabilities = Programs.linesOf(tool.get(), "--query-gpu=compute_cap", "--format=csv,noheader");
        Map<String, List<Instance>> instances = instancesIn(Programs.linesOf(tool.get(), "-L"));
        List<Gpu> gpus = new ArrayList<>();
        for (int row = 0; row < answer.lines().size(); row++) {
            String[] fields = answer.lines().get(row).strip().split(",\\s*", 4);
            String capability =
                    row < capabilities.size() ? capabilities.get(row).strip() : "";
            if (fields.length < 4) {
                continue;
            }
            if (!instances.containsKey(fields[1])) {
                gpus.add(new Gpu(
                        fields[1], fields[0], fields[1], properties(fields[1], fields[3], fields[2], capability)));
            }
            for (Instance part : instances.getOrDefault(fields[1], List.of())) {
                // A profile's name rounds its memory up: 1g.5gb has 4,864 MiB.
                String mebibytes = Long.toString(part.gigabytes() * 950);
                gpus.add(new Gpu(
                        part.id(),
                        fields[0],
                        fields[1],
                        properties(part.id(), fields[3] + " MIG " + part.profile(), mebibytes, capability)));
            }
        }
        return gpus;
    }

    /** By the UUID of their device. */
    private static Map<String, List<Instance>> instancesIn(List<String> listing) {
        Map<String, List<Instance>> instances = new HashMap<>();
        String current = "";
        for (String line : listing) {
            Matcher device = DEVICE.matcher(line.strip());
            Matcher instance = INSTANCE.matcher(line.strip());
            if (device.matches()) {
                current = device.group(1);
            } else if (instance.matches()) {
                instances
                        .computeIfAbsent(current, unused -> new ArrayList<>())
                        .add(new Instance(instance.group(1), Long.parseLong(instance.group(2)), instance.group(3)));
            }
        }
        return instances;
    }

    /** The tool says [N/A] for what a device does not report. */
    private static ClassAd properties(String id, String name, String mebibytes, String capability) {
        ClassAd ad = new ClassAd().put("Id", id).put("DeviceName", name);
        for (Map.Entry<String, String> number :
                List.of(Map.entry("GlobalMemoryMb", mebibytes), Map.entry("Capability", capability))) {
            if (number.getValue().matches("[1-9]\\d{0,9}(\\.\\d+)?")) {
                ad.put(number.getKey(), Expression.parse(number.getValue()));
            }
        }
        return ad;
    }
}
