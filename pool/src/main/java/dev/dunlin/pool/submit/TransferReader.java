package dev.dunlin.pool.submit;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Remaps;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads which files go with a job, the image that it runs in, and whether it may flock. */
final class TransferReader {
    private static final String INPUT = "transfer_input_files transferinputfiles";
    private static final String OUTPUT = "transfer_output_files transferoutputfiles";
    private static final String MODE = "should_transfer_files shouldtransferfiles";
    private static final String WHEN = "when_to_transfer_output whentotransferoutput";

    private final JobSettings settings;
    private final Diagnostics diagnostics;

    TransferReader(JobSettings settings, Diagnostics diagnostics) {
        this.settings = settings;
        this.diagnostics = diagnostics;
    }

    /** @param flock null if the file does not say */
    JobSpec.Transfer read(Path directory, boolean usesShell, @Nullable Boolean flock) {
        String universe = requireNonNullElse(settings.get("universe", Macros::keyOf), "");
        JobSpec.Transfer transfer = new JobSpec.Transfer(
                requireNonNullElse(settings.get(MODE, TransferReader::mode), JobSpec.Transfer.NONE.mode()),
                settings.get(INPUT, TransferReader::files),
                settings.get(OUTPUT, TransferReader::files),
                remaps(),
                sendsExecutable() && !usesShell,
                image(),
                universe.matches("local|scheduler") || Boolean.FALSE.equals(flock),
                Boolean.TRUE.equals(flock),
                Boolean.TRUE.equals(settings.get("preserve_relative_paths", JobSettings::truth)));
        if (universe.matches("container|docker") && transfer.image() == null) {
            throw settings.error("universe", "a " + universe + " job needs a container_image");
        }
        checkMode(transfer);
        checkPaths(transfer, directory);
        return transfer;
    }

    /** As in HTCondor before 24.0, a container's program that is named by an absolute path is taken to be in its image. */
    boolean sendsExecutable() {
        Boolean stated = settings.get("transfer_executable transferexecutable", JobSettings::truth);
        return stated != null
                ? stated
                : image() == null
                        || !requireNonNullElse(settings.getAfresh(JobReader.EXECUTABLE, text -> text), "")
                                .startsWith("/");
    }

    private void checkMode(JobSpec.Transfer transfer) {
        if (transfer.mode().equals("NO")
                && (transfer.input() != null || transfer.output() != null || transfer.remaps() != null)) {
            throw settings.error(MODE, "it is NO, but there are files to transfer");
        }
        if (transfer.mode().equals("NO") && transfer.asksToFlock()) {
            throw settings.error("flock", "a job cannot flock with should_transfer_files = NO");
        }
        String when = requireNonNullElse(settings.get(WHEN, text -> Macros.keyOf(Quoting.unquoted(text))), "on_exit");
        if (!when.equals("on_exit")) {
            diagnostics.warnOnce(
                    () -> settings.warning(
                            WHEN,
                            "only ON_EXIT is implemented, so files come back when the job exits; checkpoint_exit_code keeps them through an eviction"),
                    "when");
        }
    }

    private void checkPaths(JobSpec.Transfer transfer, Path directory) {
        for (String name : requireNonNullElse(transfer.input(), List.<String>of())) {
            if (name.contains("://")) {
                throw settings.error(INPUT, "fetching " + Field.quote(name) + " is not implemented");
            }
            if (!Files.exists(directory.resolve(name))) {
                diagnostics.fault(() -> settings.warning(INPUT, directory.resolve(name) + " does not exist"));
            }
        }
        if (transfer.usesScratch() && !transfer.preservesPaths()) {
            refuseSameLastName(
                    INPUT,
                    requireNonNullElse(transfer.input(), List.<String>of()).stream()
                            .filter(name -> Files.isRegularFile(directory.resolve(name))));
            Set<String> remapped = Remaps.parse(transfer.remaps()).keySet();
            refuseSameLastName(
                    OUTPUT,
                    requireNonNullElse(transfer.output(), List.<String>of()).stream()
                            .filter(name -> !remapped.contains(name)));
        }
        boolean neverInPlace = transfer.usesScratch() || transfer.image() != null;
        for (String name : requireNonNullElse(transfer.output(), List.<String>of())) {
            if (name.contains("*")) {
                throw settings.error(
                        OUTPUT, Field.quote(name) + " is a pattern; name each file, or a directory that holds them");
            }
            if (neverInPlace && JobSpec.Transfer.isOutside(name)) {
                throw settings.error(
                        OUTPUT,
                        Field.quote(name)
                                + " is outside the job's scratch directory; transfer_output_remaps can send a file elsewhere");
            }
        }
        if (transfer.asksToFlock() && !neverInPlace) {
            transfer.firstOutsidePath().ifPresent(path -> {
                throw settings.error(
                        "flock",
                        Field.quote(path) + " is outside the job's directory, and would not have that path"
                                + " in another pool; with should_transfer_files = YES it has its last name everywhere");
            });
        }
    }

    private void refuseSameLastName(String command, Stream<String> names) {
        Map<String, Path> seen = new HashMap<>();
        names.filter(name -> !name.endsWith("/"))
                .map(name -> Path.of(name).normalize())
                .forEach(path -> {
                    Path other = seen.put(String.valueOf(path.getFileName()), path);
                    if (other != null && !other.equals(path)) {
                        throw settings.error(
                                command,
                                other + " and " + path + " would both be called " + path.getFileName()
                                        + "; set preserve_relative_paths = true");
                    }
                });
    }

    private @Nullable String remaps() {
        String remaps = settings.get("transfer_output_remaps transferoutputremaps", text -> {
            Remaps.parse(Quoting.unquoted(text));
            return Quoting.unquoted(text);
        });
        return remaps == null || remaps.isBlank() ? null : remaps;
    }

    private @Nullable String image() {
        String image = settings.get(
                "container_image docker_image",
                text -> Quoting.unquoted(text).strip().replaceFirst("^docker://", ""));
        return image == null || image.isEmpty() ? null : image;
    }

    private static String mode(String text) {
        String word = Quoting.unquoted(text).toUpperCase(Locale.ROOT);
        String mode = word.equals("TRUE") ? "YES" : word.equals("FALSE") ? "NO" : word;
        if (!JobSpec.Transfer.MODES.contains(mode)) {
            throw new InputException("must be YES, NO or IF_NEEDED");
        }
        return mode;
    }

    static List<String> files(String text) {
        return Stream.of(Quoting.unquoted(text).split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
