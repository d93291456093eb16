package dev.dunlin.pool.client;

import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.submit.ParsedJobs;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Jobs that have been read and found good, and lack only their submission's number. */
public final class ParsedSubmission {
    private final LongFunction<ParsedJobs> source;
    private final ParsedJobs first;
    private final boolean lenient;

    /**
     * @param source gives the jobs for a submission's number
     * @param onlyShown whether they will not be submitted. Then, and if they come after others, a missing file is only a warning
     */
    public ParsedSubmission(LongFunction<ParsedJobs> source, boolean onlyShown, Consumer<String> warn) {
        this.source = source;
        first = source.apply(1);
        lenient = onlyShown || !first.after().isEmpty();
        if (!lenient && first.numbers() == 0) {
            first.refuseFaults();
        }
        first.warnings().forEach(warn);
        first.jobs().stream()
                .limit(1)
                .flatMap(job -> Stream.concat(job.inherited().entrySet().stream(), job.env().entrySet().stream()))
                .filter(variable -> isGarbled(variable.getValue()))
                .forEach(variable -> warn.accept(
                        "the variable " + variable.getKey() + " is not UTF-8, and reaches the job altered"));
        if (lenient) {
            first.faults().forEach(warn);
        }
    }

    /** Whether the text has the character that Java puts in place of each byte that it could not decode. */
    public static boolean isGarbled(String text) {
        return text.indexOf('\uFFFD') >= 0;
    }

    /** The jobs as they would be in submission number 1. */
    public ParsedJobs first() {
        return first;
    }

    public Pool.Receipt submit(PoolAccess pool, UnaryOperator<JobSpec> adjustment, boolean attended) {
        long number = first.numbers() > 0 ? pool.reserve(first.numbers()) : 0;
        ParsedJobs jobs = (number > 1 ? source.apply(number) : first).with(adjustment, SweepCaps.NONE, List.of());
        if (!lenient || jobs.jobs().isEmpty()) {
            jobs.refuseFaults();
        }
        jobs.makeDirectories();
        try (SharedStreams earlier = new SharedStreams()) {
            earlier.setAside(jobs.sharedFiles());
            return earlier.dropAfter(() -> pool.submit(jobs.submission(number, attended)));
        }
    }
}
