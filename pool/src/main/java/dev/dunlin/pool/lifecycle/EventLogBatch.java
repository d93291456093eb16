package dev.dunlin.pool.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.runtime.backend.BackendCommand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/** Event log entries that are gathered for one transaction, so that each file gets few writes. */
final class EventLogBatch {
    private static final int LONGEST_APPEND = 1 << 16;

    private record Log(String account, String file) {}

    private final Map<Log, StringBuilder> open = new LinkedHashMap<>();
    private final Map<Log, Integer> umasks = new HashMap<>();
    private final List<JobStore.Append> closed = new ArrayList<>();

    void add(PoolJob job, Supplier<String> entry) {
        String file = job.spec().streams().log();
        String text = file == null ? "" : entry.get();
        if (file == null || text.isEmpty()) {
            return;
        }
        Log log = logOf(job, file);
        if (open.computeIfAbsent(log, unused -> new StringBuilder())
                        .append(text)
                        .length()
                > LONGEST_APPEND) {
            close(log, requireNonNull(open.remove(log)));
        }
    }

    /** Adds text as an append of its own, and returns its id. */
    long addWhole(PoolJob job, String file, String text) {
        return close(logOf(job, file), new StringBuilder(text));
    }

    boolean isEmpty() {
        return open.isEmpty() && closed.isEmpty();
    }

    /** All so far, in order for each file. */
    List<JobStore.Append> appends() {
        open.forEach(this::close);
        open.clear();
        return closed;
    }

    private Log logOf(PoolJob job, String file) {
        Log log = new Log(job.submission().account(), file);
        umasks.putIfAbsent(log, job.spec().program().umask());
        return log;
    }

    private long close(Log log, StringBuilder text) {
        long id = ThreadLocalRandom.current().nextLong(1, 1_000_000_000_000_000_000L);
        closed.add(new JobStore.Append(
                log.account(),
                new BackendCommand.Append(id, log.file(), text.toString(), requireNonNull(umasks.get(log)))));
        return id;
    }
}
