package dev.dunlin.pool.api;

import dev.dunlin.console.host.TaskRecords.Ending;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.SignalNames;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.runtime.backend.BackendCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells how a job has ended and where its output is, from the records alone. */
public final class ExitExplanation {
    private ExitExplanation() {}

    /** Empty if a job of that id has not ended, which only a server can explain. */
    public static Optional<Why> why(Home home, JobId id) {
        try (Database database = Database.open(home)) {
            JobRecords records = new JobRecords(database);
            if (records.firstUnfinished(id).isPresent()) {
                return Optional.empty();
            }
            PoolJob job = records.require(records.firstUnsuccessful(id).orElse(id));
            Status status = job.status();
            TaskRow row = new TaskRow(
                    job.id().toString(),
                    "",
                    job.state().word(),
                    job.submission().owner(),
                    status.route().path(),
                    Map.of(),
                    null,
                    status.ended(),
                    null);
            return Optional.of(Why.ofAbsent(row, of(job, false), Instant.now()));
        }
    }

    /** @param hidden whether the asker may not know where its output is */
    static Ending of(PoolJob job, boolean hidden) {
        Status.Run run = job.status().run();
        if (run == null) {
            return new Ending(messageOf(job), List.of("it never ran, so it has no output"));
        }
        List<String> notes = new ArrayList<>();
        Status.Result result = run.result();
        Instant ended = job.status().ended();
        // A job may be removed long after its last attempt.
        if (result != null && ended != null && job.state() != JobState.REMOVED) {
            notes.add((run.attempt() == 1 ? "it" : "the last of its " + run.attempt() + " attempts")
                    + " took " + Phrases.roughly(Duration.between(run.started(), ended))
                    + (job.elsewhere() == null ? "" : " in the pool " + job.elsewhere())
                    + (result.peakBytes() == 0
                            ? ""
                            : " and peaked at "
                                    + Amounts.format(Resources.MEMORY, JobAd.mebibytes(result.peakBytes()) << 20)
                                    + " of memory"));
        }
        notes.addAll(job.isWorkflow() || hidden ? List.of() : outputOf(job));
        return new Ending(messageOf(job), notes);
    }

    private static String messageOf(PoolJob job) {
        String reason = job.status().reason();
        Status.Result result = job.status().result();
        if (job.state() == JobState.REMOVED) {
            return reason.startsWith("removed")
                    ? "it was " + reason
                    : "it was removed" + (reason.isEmpty() ? "" : ": " + reason);
        }
        if (job.state() == JobState.SUCCEEDED) {
            return "it succeeded"
                    + (result == null || result.exitCode() == null ? "" : ": exit status " + result.exitCode())
                    + (reason.isEmpty() ? "" : "; " + reason);
        }
        Integer signal = result == null ? null : result.signal();
        return "it failed: "
                + Optional.ofNullable(signal)
                        .flatMap(SignalNames::of)
                        .map(name -> reason.replaceFirst("signal " + signal + "\\b", "$0 (" + name + ")"))
                        .orElse(reason);
    }

    private static List<String> outputOf(PoolJob job) {
        if (job.isGuest()) {
            return List.of("its output belongs to the pool " + job.lease().peer());
        }
        JobSpec.Streams streams = job.spec().streams();
        List<String> places = new ArrayList<>();
        if (streams.stdout() != null) {
            places.add("its standard output is in " + streams.stdout());
        }
        if (streams.stderr() != null) {
            places.add("its standard error is in " + streams.stderr());
        }
        if (streams.stdout() == null || streams.stderr() == null) {
            places.add(
                    streams.unnamed() == BackendCommand.Unnamed.INHERITED
                            ? (places.isEmpty() ? "its" : "its other")
                                    + " output went straight to its dunlin run, and was not kept"
                            : "'dunlin logs " + job.id() + "' prints the output that has been kept");
        }
        return places;
    }
}
