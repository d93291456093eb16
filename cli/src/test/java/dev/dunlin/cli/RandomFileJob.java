package dev.dunlin.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A seeded job that reads, changes, adds and removes files, with the directory that it starts from. */
final class RandomFileJob {
    private static final List<String> GIVEN =
            List.of("a", ".hidden", "with space", "in/b", "in/.c", "in/deep/é", "out/old");
    private static final List<String> NEW = List.of("n", ".n", "new/n", "in/n", "in/deep/n", "out/n", "out/sub/n");

    private final Random random;
    private final boolean usesScratch;
    private final List<String> steps = new ArrayList<>();

    /** Empty if it lists none. */
    private final List<String> outputs = new ArrayList<>();

    RandomFileJob(long seed) {
        random = new Random(seed * 7_919);
        random.nextInt();
        usesScratch = random.nextInt(3) == 0;
        for (int count = 3 + random.nextInt(10); count > 0; count--) {
            steps.add(step());
        }
        for (int count = random.nextBoolean() ? 0 : 1 + random.nextInt(2); count > 0; count--) {
            String output = List.of("in", "out", "a", "n", "new").get(random.nextInt(5));
            if (!outputs.contains(output)) {
                outputs.add(output);
            }
        }
    }

    /** Returns its lines of a submit file. */
    String writeTo(Path directory) throws IOException {
        for (String name : GIVEN) {
            Files.createDirectories(directory.resolve(name).getParent());
            Files.writeString(directory.resolve(name), name + "\n");
        }
        Files.writeString(
                directory.resolve("run.sh"), "#!/bin/sh\numask 022\n" + String.join("\n", steps) + "\nexit 0\n");
        return """
                initialdir = %s
                executable = %<s/run.sh
                should_transfer_files = %s
                transfer_input_files = a, .hidden, with space, in, out
                transfer_output_files = %s
                """.formatted(directory, usesScratch ? "YES" : "IF_NEEDED", String.join(", ", outputs));
    }

    /**
     * Each path with what it is. A job that runs in place and lists its outputs has only those as its results, and a link
     * among them counts as what it leads to.
     */
    Map<String, String> resultsIn(Path directory) throws IOException {
        boolean listedOnly = !usesScratch && !outputs.isEmpty();
        Map<String, String> results = new TreeMap<>();
        List<Path> tops = listedOnly ? outputs.stream().map(directory::resolve).toList() : List.of(directory);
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
        String from = path(GIVEN);
        String to = path(random.nextBoolean() ? GIVEN : NEW);
        String text = Integer.toString(random.nextInt(10));
        String room = "mkdir -p \"$(dirname " + to + ")\"; ";
        return switch (random.nextInt(12)) {
            case 0 -> "cat " + from + "; ls -A in";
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

    private String path(List<String> names) {
        return "'" + names.get(random.nextInt(names.size())) + "'";
    }
}
