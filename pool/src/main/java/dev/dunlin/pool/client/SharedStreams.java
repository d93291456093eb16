package dev.dunlin.pool.client;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.supervisor.Scratch;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * The files that several jobs of a submission add their output to. What an earlier run has left in them goes as the jobs are
 * queued, and is put back if they are refused.
 */
final class SharedStreams implements AutoCloseable {
    /** Each file, with where its contents are meanwhile. */
    private final Map<Path, Path> aside = new HashMap<>();

    void setAside(List<String> files) {
        for (String name : files) {

            try {
                if (Files.isRegularFile(Path.of(name))) {
                    Path file = Path.of(name).toRealPath();
                    aside.put(file, Files.move(file, file.resolveSibling(".dunlin-" + UUID.randomUUID())));
                    Files.setPosixFilePermissions(
                            Files.createFile(file), Files.getPosixFilePermissions(requireNonNull(aside.get(file))));
                }
            } catch (IOException failure) {
                throw InputException.unreadable(name, failure);
            }
        }
    }

    /** If nobody knows whether the jobs were queued, they keep the files, and the old contents stay where they are. */
    <T> T dropAfter(Supplier<T> submission) {
        try {
            T receipt = submission.get();
            aside.values().forEach(Scratch::remove);
            aside.clear();
            return receipt;
        } catch (PoolException failure) {
            if (failure.kind() != PoolException.Kind.UNANSWERED) {
                throw failure;
            }
            StringBuilder message = new StringBuilder(failure.getMessage());
            aside.forEach((file, contents) -> message.append("; what " + file + " held is now in " + contents));
            aside.clear();
            throw new PoolException(failure.kind(), message.toString());
        }
    }

    @Override
    public void close() {
        aside.forEach((file, contents) -> {
            try {
                Files.move(contents, file, StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException failure) {
                throw PoolException.failed(
                        "cannot put " + file + " back from " + contents + ": " + failure.getMessage());
            }
        });
    }
}
