package dev.dunlin.pool.api;

import dev.dunlin.classad.Matchmaker;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.ShellWords;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The command that does what a remedy advises. */
final class RemedyCommands {
    private static final Set<Remedy.Kind> OWNERS =
            EnumSet.of(Remedy.Kind.GATE, Remedy.Kind.REQUEST, Remedy.Kind.DURATION, Remedy.Kind.QUEUE);

    private RemedyCommands() {}

    /** Empty unless the job's owner can do all of it. */
    static Optional<String> of(Task task, Remedy remedy, Supplier<List<PoolJob>> unfinished) {
        if (remedy.kinds().equals(List.of(Remedy.Kind.OTHER_TASKS))) {
            return remedy.message().startsWith("wait for ")
                    ? Optional.empty()
                    : removal(task, remedy, unfinished.get());
        }
        Task changed = task;
        for (Event event : remedy.events()) {
            if (event instanceof Event.TaskSubmitted submitted
                    && submitted.task().id().equals(task.id())) {
                changed = submitted.task();
            } else if (event instanceof Event.JobUpdated updated
                    && updated.job().id().equals(task.job().id())) {
                changed = changed.inJob(updated.job());
            }
        }
        Optional<String> options = optionsFor(task, changed);
        if (!OWNERS.containsAll(remedy.kinds()) || options.isEmpty()) {
            return Optional.empty();
        }
        String id = task.job().gang() == null ? task.id() : task.job().id();
        List<String> commands = new ArrayList<>();
        if (!options.get().isEmpty()) {
            commands.add("dunlin edit " + id + options.get());
        }
        if (!changed.job().queue().equals(task.job().queue())) {
            commands.add(
                    "dunlin move " + id + " " + ShellWords.quote(changed.job().queue()));
        }
        if (remedy.kinds().contains(Remedy.Kind.GATE)) {
            if (!options.get().contains("--memory")) {
                moreMemoryFor(task, unfinished.get()).ifPresent(commands::add);
            }
            commands.add("dunlin release " + id);
        }
        return Optional.of(String.join(" && ", commands)).filter(line -> !line.isEmpty());
    }

    /** A job that is held for going over its memory would only go over it again. */
    private static Optional<String> moreMemoryFor(Task task, List<PoolJob> unfinished) {
        long twice = 2 * task.shape().request().get(Resources.MEMORY);
        return unfinished.stream()
                .filter(job -> job.status().past().hold().equals(HoldCode.OUT_OF_MEMORY)
                        && job.id().toString().equals(task.id()))
                .findFirst()
                .map(job -> "dunlin edit " + job.id() + " --memory " + Amounts.format(Resources.MEMORY, twice));
    }

    /** Empty if one of the jobs to end is somebody else's. */
    private static Optional<String> removal(Task task, Remedy remedy, List<PoolJob> unfinished) {
        List<String> ended = remedy.events().stream()
                .flatMap(event -> event instanceof Event.TaskEnded end ? Stream.of(end.id()) : Stream.empty())
                .toList();
        long own = unfinished.stream()
                .filter(job ->
                        job.submission().owner().equals(task.job().owner().user())
                                && ended.contains(job.id().toString()))
                .count();
        return own > 0 && own == ended.size()
                ? Optional.of("dunlin remove " + String.join(" ", ended))
                : Optional.empty();
    }

    /** Empty if it asks for less of something that {@code edit} cannot change. */
    private static Optional<String> optionsFor(Task before, Task after) {
        StringBuilder options = new StringBuilder();
        for (String resource : new TreeSet<>(before.shape().request().amounts().keySet())) {
            long amount = after.shape().request().get(resource);
            if (amount == before.shape().request().get(resource)) {
                continue;
            }
            if (resource.equals(Resources.CPU) && amount > 0) {
                options.append(" --cpus ")
                        .append(JobSpec.Request.ofCores(amount).cpus().toPlainString());
            } else if ((resource.equals(Resources.MEMORY) || resource.equals(Matchmaker.DISK)) && amount >= 1 << 20) {
                options.append(resource.equals(Resources.MEMORY) ? " --memory " : " --disk ")
                        .append(Amounts.format(Resources.MEMORY, amount >> 20 << 20));
            } else if (Resources.sharedBy(resource).equals(Matchmaker.GPU)) {
                options.append(" --gpus ")
                        .append(Resources.isShare(resource) ? Phrases.decimal(amount / 1000.0) : Long.toString(amount));
            } else {
                return Optional.empty();
            }
        }
        Duration duration = after.duration();
        if (duration != null && !duration.equals(before.duration())) {
            options.append(" --duration ").append(Phrases.span(duration.truncatedTo(ChronoUnit.SECONDS)));
        }
        return Optional.of(options.toString());
    }
}
