package dev.dunlin.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A seeded job that reads, changes, adds and removes files, with the directory that it starts from. */
final class RandomFileJob {
    private static final List<String> GIVEN =
            List.of("a", ".hidden", "with space", "in/b", "in/.c", "in/deep/é", "out/old");
    private static final List<String> NEW = List.of("n", ".n", "new/n", "in/n", "in/deep/n", "out/n", "out/sub/n");

    /** Links among the inputs: to another, and to what lies outside the job's directory. */
    private static final Map<String, String> LINKS =
            Map.of("in/near", "b", "in/latest", "deep", "in/far", "../../shared/file", "data", "../shared/set");

    private static final List<String> LINKED = List.of("in/near", "in/latest/é", "in/far", "data/row", "data/n");

    private final Random random;
    private final boolean usesScratch;
    private final List<String> steps = new ArrayList<>();

    /** Empty if it lists none. */
    private final List<String> outputs = new ArrayList<>();

    RandomFileJob(long seed) {
        random = new Random(seed * 7_919);
        random.nextInt();
        usesScratch = random.nextInt(3) == 0;

        for (int count = random.nextBoolean() ? 0 : 1 + random.nextInt(2); count > 0; count--) {
            String output = List.of("in", "out", "a", "n", "new").get(random.nextInt(5));
            if (!outputs.contains(output)) {
                outputs.add(output);
            }
        }
        for (int count = 3 + random.nextInt(10); count > 0; count--) {
            steps.add(step());
        }
    }

    /** Returns its lines of a submit file. */
    String writeTo(Path top) throws IOException {
        Path directory = top.resolve("job");
        long age = 1_000_000;
        for (String name : Stream.concat(GIVEN.stream(), Stream.of("../shared/file", "../shared/set/row"))
                .toList()) {
            Path file = directory.resolve(name).normalize();
            Files.createDirectories(file.getParent());
            Files.setLastModifiedTime(
                    Files.writeString(file, name + "\n"), FileTime.from(age-- % 7 * 100, TimeUnit.DAYS));
        }
        for (Map.Entry<String, String> link : LINKS.entrySet()) {
            Files.createSymbolicLink(directory.resolve(link.getKey()), Path.of(link.getValue()));
        }
        Files.writeString(
                directory.resolve("run.sh"), "#!/bin/sh\numask 022\n" + String.join("\n", steps) + "\nexit 0\n");
        Files.setAttribute(directory.resolve("run.sh"), "unix:mode", 493);
        return """
                initialdir = %s
                executable = %<s/run.sh
                should_transfer_files = %s
                transfer_input_files = a, .hidden, with space, in, out, data
                transfer_output_files = %s
                """.formatted(directory, usesScratch ? "YES" : "IF_NEEDED", String.join(", ", outputs));
    }

    /**
     * Each path with what it is. A job that runs in place and lists its outputs has only those as its results, and a link
     * among them counts as what it leads to.
     */
    Map<String, String> resultsIn(Path place) throws IOException {
        Path directory = place.resolve("job");
        boolean listedOnly = !usesScratch && !outputs.isEmpty();
        Map<String, String> results = new TreeMap<>();
        List<Path> tops = listedOnly ? outputs.stream().map(directory::resolve).toList() : List.of(place);
        for (Path top : tops) {
            try (Stream<Path> tree = Files.walk(top)) {
                for (Path path : tree.toList()) {
                    String what = Files.isSymbolicLink(path) && !listedOnly
                            ? "-> " + Files.readSymbolicLink(path)
                            : Files.isDirectory(path)
                                    ? "directory"
                                    : Files.exists(path)
                                            ? Files.getPosixFilePermissions(path).stream()
                                                            .sorted()
                                                            .toList()
                                                    + Files.readString(path)
                                            : null;
                    if (what != null) {
                        results.put(directory.relativize(path).toString(), what);
                    }
                }
            }
        }
        return results;
    }

    @Override
    public String toString() {
        return (usesScratch ? "in a scratch directory" : "in place") + ", with the outputs " + outputs + ":\n"
                + String.join("\n", steps);
    }

    private String step() {
        if (random.nextInt(4) == 0) {
            return stepOnALink();
        }
        String from = path(GIVEN);
        String to = path(random.nextBoolean() ? GIVEN : NEW);
        String text = Integer.toString(random.nextInt(10));
        String room = "mkdir -p \"$(dirname " + to + ")\"; ";
        return switch (random.nextInt(12)) {
            case 0 -> "cat " + from + "; ls -A in; [ a -nt .hidden ] && echo newer";
            case 1 -> room + "echo " + text + " >> " + to;
            case 2 -> room + "echo " + text + " > " + to;
            case 3 -> room + "cp -p " + from + " " + to;
            case 4 -> room + "mv " + from + " " + to;
            case 5 -> "rm -rf " + from;
            case 6 -> "rm -rf " + List.of("in/deep", "in", "out").get(random.nextInt(3));
            case 7 -> "rm -rf " + to + "; mkdir -p " + to;
            case 8 -> "rm -rf in/deep; echo " + text + " > in/deep";
            case 9 -> room + "[ -f " + from + " ] && ln -srfn " + from + " " + to;
            case 10 -> "[ -f " + from + " ] && chmod " + List.of("600", "755").get(random.nextInt(2)) + " " + from;
            // The same size and time of modification, with other contents.
            default ->
                "[ -f " + from + " ] && cp -p " + from + " .t && tr a-z b-za < .t 1<> " + from + " && touch -r .t "
                        + from + "; rm -f .t";
        };
    }

    private String stepOnALink() {
        // Only a job that lists no outputs brings back a change to what a link leads to.
        return switch (random.nextInt(outputs.isEmpty() ? 7 : 3)) {
            case 0 -> "cat " + path(LINKED);
            case 1 -> "[ -f in/far ] && sed -i s/f/F/ in/far";
            case 2 -> "find in -name 'file' -delete; rm -f in/latest; mkdir -p in/next; ln -sn next in/latest";
            case 3 -> "rm -rf data; mkdir data; echo own > data/n";
            case 4 -> "rm -f data/row";
            default -> "echo more >> " + path(LINKED);
        };
    }

    private String path(List<String> names) {
        return "'" + names.get(random.nextInt(names.size())) + "'";
    }
}
