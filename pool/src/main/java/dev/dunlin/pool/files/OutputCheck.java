package dev.dunlin.pool.files;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.leases.Courier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks that a job which runs in place has made the outputs that it lists. A file from an earlier run does not count. */
final class OutputCheck {
    private OutputCheck() {}

    /** Before an attempt, of the listed files that are there and that it must therefore write. */
    static Map<String, String> stampsOf(PoolJob job) throws IOException {
        Path directory = Path.of(job.spec().program().cwd());
        List<Path> inputs = requireNonNullElse(job.spec().transfer().input(), List.<String>of()).stream()
                .map(input -> directory.resolve(input).normalize())
                .toList();
        return Refused.guard(job.origin().account(), () -> {
            Map<String, String> stamps = new HashMap<>();
            for (String output : outputsOf(job)) {
                Path file = directory.resolve(output);
                if (Files.isRegularFile(file)
                        && inputs.stream().noneMatch(file.normalize()::startsWith)
                        && !mayBeFromAnEarlierAttempt(job, file)) {
                    stamps.put(output, stampOf(file));
                }
            }
            return stamps;
        });
    }

    static Courier.Result check(PoolJob job, Map<String, String> stamps) throws IOException {
        Path directory = Path.of(job.spec().program().cwd());
        return Refused.guard(job.origin().account(), () -> {
            List<String> missing = new ArrayList<>();
            for (String output : outputsOf(job)) {
                Path file = directory.resolve(output);
                if (!Files.exists(file) || stampOf(file).equals(stamps.get(output))) {
                    missing.add(output);
                }
            }
            return missing.isEmpty()
                    ? Courier.Result.DONE
                    : new Courier.Result(Courier.Kind.INCOMPLETE, OutputReceiver.notMade(missing));
        });
    }

    private static boolean mayBeFromAnEarlierAttempt(PoolJob job, Path file) throws IOException {
        return job.status().attempts() > 1
                && FileFacts.of(file).changed().isAfter(job.origin().submitted());
    }

    /** A job may make a link afresh, to a file that it leaves alone. */
    private static String stampOf(Path file) throws IOException {
        return FileFacts.of(file).stamp() + " "
                + FileFacts.of(file, LinkOption.NOFOLLOW_LINKS).stamp();
    }

    private static List<String> outputsOf(PoolJob job) {
        return requireNonNullElse(job.spec().transfer().output(), List.of());
    }
}
