package dev.dunlin.pool.submit;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.supervisor.Umask;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a submit file, a command or a script comes to.
 *
 * @param gangSize how many must start together, or zero
 * @param numbers how many numbers it needs, from its submission's own on; zero if the jobs do not depend on that
 * @param faults missing inputs and the like, which an earlier job may yet put right
 * @param directories those that are named after the submission's number, so that nobody could make them beforehand
 */
public record ParsedJobs(
        List<JobSpec> jobs,
        int gangSize,
        SweepCaps caps,
        List<Prerequisite> after,
        @Nullable Workflow workflow,
        int numbers,
        List<String> warnings,
        List<String> faults,
        List<Path> directories) {
    /** Jobs that need nothing else. */
    public static ParsedJobs of(List<JobSpec> jobs, int gangSize, List<String> warnings) {
        return new ParsedJobs(jobs, gangSize, SweepCaps.NONE, List.of(), null, 0, warnings, List.of(), List.of());
    }

    /** With what a command line adds. */
    public ParsedJobs with(UnaryOperator<JobSpec> adjustment, SweepCaps otherCaps, List<Prerequisite> alsoAfter) {
        return new ParsedJobs(
                jobs.stream().map(adjustment).toList(),
                gangSize,
                caps.overriddenBy(otherCaps),
                Stream.concat(after.stream(), alsoAfter.stream()).toList(),
                workflow,
                numbers,
                warnings,
                faults,
                directories);
    }

    public Submission submission(long number, boolean attended) {
        return Submission.of(number, jobs, after, gangSize, attended).with(caps, workflow);
    }

    /**
     * Checks that the jobs could start.
     *
     * @throws InputException if one of the jobs would fail for the files as they are now
     */
    public void refuseFaults() {
        if (!faults.isEmpty()) {
            throw new InputException(faults.get(0));
        }
    }

    public void makeDirectories() {
        for (Path directory : directories) {
            try {
                makeDirectory(
                        directory,
                        jobs.isEmpty() ? Umask.own() : jobs.get(0).program().umask());
            } catch (IOException failure) {
                throw InputException.unreadable(directory.toString(), failure);
            }
        }
    }

    /** A server that makes it for the submitter has another umask. */
    private static void makeDirectory(Path directory, int umask) throws IOException {
        Path parent = directory.getParent();
        if (parent == null || Files.isDirectory(directory)) {
            return;
        }
        makeDirectory(parent, umask);
        Files.createDirectories(directory);
        if (umask != Umask.own()) {
            int specialBits = (Integer) Files.getAttribute(directory, "unix:mode") & 07000;
            Files.setAttribute(directory, "unix:mode", specialBits | (0777 & ~umask));
        }
    }

    /** The files that several of its jobs add to, which start empty. */
    public List<String> sharedFiles() {
        return jobs.stream()
                .flatMap(job -> requireNonNullElse(job.streams().shared(), List.<String>of()).stream())
                .distinct()
                .toList();
    }

    /** Has jobs that write to one file add to it. Each would otherwise empty it as it starts, and lose the others' output. */
    public static List<JobSpec> sharingStreams(List<JobSpec> jobs) {
        Set<String> seen = new HashSet<>();
        Set<String> shared = new HashSet<>();
        jobs.forEach(
                job -> job.streams().files().filter(file -> !seen.add(file)).forEach(shared::add));
        return shared.isEmpty()
                ? jobs
                : jobs.stream()
                        .map(job -> {
                            JobSpec.Streams own = job.streams();
                            return job.with(new JobSpec.Streams(
                                    own.stdin(),
                                    own.stdout(),
                                    own.stderr(),
                                    own.log(),
                                    own.unnamed(),
                                    own.files().filter(shared::contains).toList()));
                        })
                        .toList();
    }
}
