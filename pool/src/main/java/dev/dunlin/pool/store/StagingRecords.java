package dev.dunlin.pool.store;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.runtime.backend.Attempt;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What was done to the files of each attempt in this pool before it began, for whichever server sees it end. */
public final class StagingRecords {
    private static final String DIRECTORY = "staging";

    /**
     * One attempt's.
     *
     * @param sandbox null if it runs in place
     * @param stamps in place, of each listed output that was there already
     */
    public record Staged(
            Attempt attempt, String account, @Nullable String sandbox, Map<String, String> stamps) {}

    private final Home home;

    public StagingRecords(Home home) {
        this.home = home;
    }

    public void put(Staged staged) throws IOException {
        home.privateDirectory(home.path(DIRECTORY));
        Files.writeString(home.privateFile(fileOf(staged.attempt())), PoolJson.write(staged));
    }

    /** Empty if there is none, or a power cut has damaged it. */
    public Optional<Staged> get(Attempt attempt) {
        return read(fileOf(attempt).toFile());
    }

    public List<Staged> all() {
        return Stream.of(requireNonNullElse(home.path(DIRECTORY).toFile().listFiles(), new File[0]))
                .flatMap(file -> read(file).stream())
                .toList();
    }

    public void remove(Attempt attempt) throws IOException {
        Files.deleteIfExists(fileOf(attempt));
    }

    private Path fileOf(Attempt attempt) {
        return home.path(DIRECTORY).resolve(attempt.task() + "-" + attempt.number());
    }

    private static Optional<Staged> read(File file) {
        try {
            return Optional.of(PoolJson.MAPPER.readValue(file, Staged.class));
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }
}
