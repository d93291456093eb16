package dev.dunlin.slurm;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What {@code --dependency} comes to.
 *
 * @param counterparts for {@code aftercorr}: by the index of a task in the other array, its place there
 */
record SlurmDependencies(List<Prerequisite> after, @Nullable Map<Integer, Integer> counterparts) {
    private static final Map<String, Prerequisite.Kind> KINDS = Map.of(
            "afterok",
            Prerequisite.Kind.SUCCESS,
            "afterany",
            Prerequisite.Kind.END,
            "afternotok",
            Prerequisite.Kind.FAILURE,
            "after",
            Prerequisite.Kind.START,
            "aftercorr",
            Prerequisite.Kind.EACH);

    static SlurmDependencies of(String text, String name, boolean isArray, CommandContext context) {
        if (text.contains("?") || text.contains("+")) {
            throw new InputException(
                    "neither a choice with ? nor a delay with + is implemented, and the job would start at the wrong time");
        }
        List<Prerequisite> after = new ArrayList<>();
        Set<Map<Integer, Integer>> layouts = new HashSet<>();
        for (String item : text.isEmpty() ? List.<String>of() : List.of(text.split(","))) {
            SlurmJobs jobs = new SlurmJobs(context.records(), false);
            List<String> words = List.of((item.matches("\\d.*") ? "afterany:" + item : item).split(":", -1));
            Prerequisite.Kind kind = KINDS.get(words.get(0).toLowerCase(Locale.ROOT));
            if (item.equalsIgnoreCase("singleton")) {
                jobs.queued().stream()
                        .filter(job ->
                                job.name().equals(name) && job.view().owner().equals(context.user()))
                        .forEach(job -> after.add(new Prerequisite(
                                Prerequisite.Kind.END,
                                JobId.whole(job.view().id().submission()))));
            } else if (kind == null || words.size() < 2) {
                throw new InputException(Field.quote(item)
                        + " is not singleton, nor afterok, afterany, afternotok, aftercorr or after with :ID");
            } else {
                words.stream().skip(1).forEach(id -> add(kind, id, isArray, jobs, after, layouts));
            }
        }
        if (layouts.size() > 1) {
            throw new InputException(
                    "aftercorr is implemented only for arrays that have the same indexes as each other");
        }
        return new SlurmDependencies(
                after.stream().distinct().toList(), layouts.stream().findFirst().orElse(null));
    }

    /** The place of the task that one with this index comes after, if it comes after one. */
    @Nullable
    Integer counterpartOf(@Nullable Integer index) {
        if (counterparts != null && !counterparts.containsKey(index)) {
            throw new InputException("--dependency: the other array has no task " + index + " for aftercorr");
        }
        return counterparts == null ? null : counterparts.get(index);
    }

    private static void add(
            Prerequisite.Kind kind,
            String id,
            boolean isArray,
            SlurmJobs jobs,
            List<Prerequisite> after,
            Set<Map<Integer, Integer>> layouts) {
        List<JobId> ids = jobs.resolve(id);
        if (ids.isEmpty()) {
            throw new InputException("there is no job " + id);
        }
        List<SlurmJob> tasks =
                kind == Prerequisite.Kind.EACH && isArray && ids.get(0).index() == JobId.WHOLE
                        ? jobs.named(ids)
                        : List.of();
        if (!tasks.isEmpty() && tasks.get(0).index() != null) {
            layouts.add(tasks.stream()
                    .collect(Collectors.toMap(
                            task -> requireNonNull(task.index()),
                            task -> task.view().id().index())));
            after.add(new Prerequisite(kind, ids.get(0)));
        } else {
            ids.forEach(one -> after.add(
                    new Prerequisite(kind == Prerequisite.Kind.EACH ? Prerequisite.Kind.SUCCESS : kind, one)));
        }
    }
}
