package dev.dunlin.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.JobPages;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the pool's jobs by Slurm's ids.
 *
 * @param withReasons whether to ask the engine why each waits, which takes time
 */
record SlurmJobs(PoolAccess pool, boolean withReasons) {
    private static final Pattern ID =
            Pattern.compile("(\\d{1,18})(?:_(\\d{1,7}|\\[[\\d,:-]+)(?:%\\d+)?]?|_\\*)?(\\.\\w+)?");

    /** Ids with commas between them, which may also stand inside an array's brackets. */
    static List<String> split(List<String> lists) {
        return lists.stream()
                .flatMap(list -> Stream.of(list.split("[\\s,]+(?![^\\[]*])")))
                .filter(id -> !id.isEmpty())
                .toList();
    }

    /** What 12, 12_3, 12_[4-9] or a task's own number stands for. Empty if no such job is on record, or it names a step. */
    List<JobId> resolve(String id) {
        Matcher parts = ID.matcher(id);
        if (!parts.matches()) {
            throw new InputException("Invalid job id " + Field.quote(id));
        }
        long number = Long.parseLong(parts.group(1));
        JobId whole = JobId.whole(number);
        if (parts.group(3) != null) {
            return List.of();
        }
        if (!pool.knows(whole)) {
            return parts.group(2) != null
                    ? List.of()
                    : Stream.of(false, true)
                            .flatMap(finished -> find(
                                    List.of(),
                                    finished,
                                    SlurmJob.RAW_ID + " =?= " + number + " && ClusterId + ProcId + 1 == " + number,
                                    1)
                                    .stream())
                            .limit(1)
                            .map(job -> job.view().id())
                            .toList();
        }
        if (parts.group(2) == null) {
            return List.of(whole);
        }
        Set<Integer> indexes = Set.copyOf(SlurmValues.indexes(parts.group(2)));
        String only = indexes.size() > 1
                ? null
                : "(" + SlurmJob.INDEX + " ?: ProcId) == " + indexes.iterator().next();
        return find(List.of(whole), false, only, 0).stream()
                .filter(job -> indexes.contains(requireNonNullElse(job.index(), 0)))
                .map(job -> job.view().id())
                .toList();
    }

    List<JobId> resolve(List<String> ids) {
        return split(ids).stream()
                .flatMap(id -> resolve(id).stream())
                .distinct()
                .toList();
    }

    /** In any state. */
    List<SlurmJob> named(List<JobId> ids) {
        return ids.isEmpty() ? List.of() : find(ids, false, null, 0);
    }

    List<SlurmJob> queued() {
        return find(List.of(), false, null, 0);
    }

    /** The queued jobs, and those that have ended since a time, in order of id. */
    List<SlurmJob> since(Instant time) {
        // In this order, a job that ends meanwhile is seen twice and not missed.
        Map<JobId, SlurmJob> jobs = new TreeMap<>();
        queued().forEach(job -> jobs.put(job.view().id(), job));
        // The records go by when an end was noted, which may be a little after it.
        for (JobPages ended = pages(List.of(), true, null, 0); ended.hasNext(); ) {
            JobView job = ended.next();
            Instant end = Instant.parse(requireNonNull(job.ended()));
            if (end.isBefore(time.minus(Duration.ofDays(1)))) {
                break;
            }
            if (!end.isBefore(time)) {
                jobs.put(job.id(), new SlurmJob(job));
            }
        }
        return List.copyOf(jobs.values());
    }

    /** With the waiting tasks of an array that are alike as one row, whose id is such as 12_[4-9%2]. */
    static List<Map.Entry<String, SlurmJob>> rowsOf(List<SlurmJob> jobs, boolean expands) {
        Map<Object, List<SlurmJob>> groups = new LinkedHashMap<>();
        for (SlurmJob job : jobs) {
            boolean joins = !expands
                    && job.index() != null
                    && job.state() == SlurmJob.State.PENDING
                    && job.view().attempts() == 0;
            groups.computeIfAbsent(
                            joins
                                    ? List.of(job.number(), job.view().state())
                                    : job.view().id(),
                            unused -> new ArrayList<>())
                    .add(job);
        }
        return groups.entrySet().stream()
                .map(group -> {
                    SlurmJob first = group.getValue().get(0);
                    return Map.entry(
                            group.getKey() instanceof JobId
                                    ? first.id()
                                    : first.number() + "_["
                                            + SlurmValues.ranges(group.getValue().stream()
                                                    .map(job -> requireNonNull(job.index()))
                                                    .toList())
                                            + (first.arrayLimit() > 0 ? "%" + first.arrayLimit() : "") + "]",
                            first);
                })
                .toList();
    }

    /** The options with which several commands choose among jobs. */
    static Predicate<SlurmJob> filterOf(Getopt options, String user) {
        BiFunction<String, Function<SlurmJob, String>, Predicate<SlurmJob>> among = (option, value) -> {
            List<String> wanted = options.items(option);
            return job -> wanted.isEmpty() || wanted.contains(value.apply(job));
        };
        Set<SlurmJob.State> states = options.has("states")
                ? SlurmJob.State.named(options.items("states"))
                : EnumSet.allOf(SlurmJob.State.class);
        return among.apply("user", job -> job.view().owner())
                .and(among.apply("name", SlurmJob::name))
                .and(among.apply("partition", SlurmJob::partition))
                .and(among.apply("account", SlurmJob::account))
                .and(job -> states.contains(job.state())
                        && (!options.has("me") || job.view().owner().equals(user)));
    }

    private List<SlurmJob> find(List<JobId> ids, boolean finished, @Nullable String constraint, int most) {
        return pages(ids, finished, constraint, most).toList().stream()
                .map(SlurmJob::new)
                .toList();
    }

    private JobPages pages(List<JobId> ids, boolean finished, @Nullable String constraint, int most) {
        return new JobPages(
                pool, new PoolAccess.Query(ids, finished, constraint, SlurmJob.ATTRIBUTES, 1, "", withReasons), most);
    }
}
