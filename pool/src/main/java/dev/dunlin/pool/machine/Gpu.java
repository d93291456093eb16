package dev.dunlin.pool.machine;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One NVIDIA device.
 *
 * @param id what CUDA_VISIBLE_DEVICES calls it
 * @param properties what {@code require_gpus} sees
 */
public record Gpu(String id, ClassAd properties) {
    private static final String QUERY = "--query-gpu=index,uuid,memory.total,name";

    /** Those that {@code nvidia-smi} lists, less any that this process's own CUDA_VISIBLE_DEVICES hides. */
    public static List<Gpu> discover(Map<String, String> environment) {
        Optional<String> tool = Stream.of(environment.getOrDefault("PATH", "").split(":"))
                .map(directory -> Path.of(directory, "nvidia-smi").toAbsolutePath())
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst();
        if (tool.isEmpty()) {
            return List.of();
        }
        // Old drivers refuse a query with this field in it.
        List<String> capabilities = Programs.linesOf(tool.get(), "--query-gpu=compute_cap", "--format=csv,noheader");
        List<String> lines = Programs.linesOf(tool.get(), QUERY, "--format=csv,noheader,nounits");
        String visible = environment.get("CUDA_VISIBLE_DEVICES");
        List<Gpu> gpus = new ArrayList<>();
        for (int row = 0; row < lines.size(); row++) {
            String[] fields = lines.get(row).strip().split(",\\s*", 4);
            if (fields.length == 4 && (visible == null || isAmong(fields[0], fields[1], visible))) {
                ClassAd properties = new ClassAd().put("Id", fields[1]).put("DeviceName", fields[3]);
                putNumber(properties, "GlobalMemoryMb", fields[2]);
                putNumber(
                        properties,
                        "Capability",
                        row < capabilities.size() ? capabilities.get(row).strip() : "");
                gpus.add(new Gpu(fields[0], properties));
            }
        }
        return gpus;
    }

    private static boolean isAmong(String index, String uuid, String visible) {
        return Stream.of(visible.split(","))
                .map(String::strip)
                .anyMatch(name -> name.equals(index) || (name.startsWith("GPU-") && uuid.startsWith(name)));
    }

    /** The tool says [N/A] for what a device does not report. */
    private static void putNumber(ClassAd ad, String name, String text) {
        if (text.matches("[1-9]\\d{0,9}(\\.\\d+)?")) {
            ad.put(name, Expression.parse(text));
        }
    }
}
