package dev.dunlin.pool.machine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The machine's cores, by the numbers that the kernel gives them. */
public final class Cores {
    private Cores() {}

    /** Those that this process may use. */
    public static List<Integer> allowed() {
        return Stream.of(Machine.field("/proc/self/status", "Cpus_allowed_list:")
                        .strip()
                        .split(","))
                .filter(range -> !range.isEmpty())
                .map(range -> range.split("-", -1))
                .flatMap(ends -> IntStream.rangeClosed(
                                Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                        .boxed())
                .toList();
    }

    /** For how long each has been idle since the machine started. */
    public static Map<Integer, Long> idleTicks() {
        try (Stream<String> lines = Files.lines(Path.of("/proc/stat"))) {
            return lines.takeWhile(line -> line.startsWith("cpu"))
                    .skip(1)
                    .map(line -> line.substring("cpu".length()).split(" +", -1))
                    .collect(Collectors.toMap(fields -> Integer.valueOf(fields[0]), fields -> Long.valueOf(fields[4])));
        } catch (IOException hidden) {
            return Map.of();
        }
    }
}
