package dev.dunlin.pool.flock.protocol;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.runtime.backend.BackendCommand;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A job as it is described to another pool, without its home's paths and the variables that it merely inherits. */
public final class RemoteJobSpec {
    public static final String INPUT = "/stdin";
    public static final String OUTPUT = "/stdout";
    public static final String ERROR = "/stderr";
    public static final String NOWHERE = "/dev/null";

    /** The directories of a sandbox that may hold the executable. */
    public static final String WORK = "work";

    public static final String BIN = "bin";

    private RemoteJobSpec() {}

    public static JobSpec of(JobSpec job) {
        JobSpec.Program program = job.program();
        JobSpec.Streams streams = job.streams();
        JobSpec.Handling handling = job.handling();
        JobSpec.Transfer transfer = job.transfer();

        return new JobSpec(
                new JobSpec.Program(
                        transfer.sendsExecutable() ? executableNameOf(job) : program.executable(),
                        program.argv(),
                        "/",
                        program.umask(),
                        program.machineMacros()),
                Map.of(),
                job.env(),
                new JobSpec.Streams(
                        job.readsInput() ? INPUT : null,
                        NOWHERE.equals(streams.stdout()) ? NOWHERE : OUTPUT,
                        NOWHERE.equals(streams.stderr())
                                ? NOWHERE
                                : streams.stderr() != null && streams.stderr().equals(streams.stdout())
                                        ? OUTPUT
                                        : ERROR,
                        null,
                        BackendCommand.Unnamed.TAIL,
                        null),
                job.request().fixed(),
                job.matching(),
                new JobSpec.Handling(
                        0,
                        "",
                        handling.batchName(),
                        false,
                        null,
                        handling.durationSeconds(),
                        handling.allowedSeconds(),
                        handling.graceSeconds(),
                        handling.stopSignal()),
                new JobSpec.Transfer(
                        transfer.usesScratch() ? "YES" : transfer.mode(),
                        transfer.input() == null
                                ? null
                                : transfer.input().stream()
                                        .map(input -> JobSpec.Transfer.isOutside(input) ? lastNameOf(input) : input)
                                        .toList(),
                        transfer.output(),
                        null,
                        transfer.sendsExecutable(),
                        transfer.image(),
                        false,
                        true,
                        transfer.preservesPaths()),
                job.rules().forALender());
    }

    /** With only what decides where it can run, since it is shown to every lender. */
    public static JobSpec sampleOf(JobSpec job) {
        JobSpec whole = of(job);
        return whole.with(new JobSpec.Program(whole.program().executable(), List.of(), "/", 0, false))
                .withVariables(Map.of(), Map.of());
    }

    /** Where its executable goes in a sandbox. One that is not in its directory at home is not in it elsewhere. */
    public static String executableNameOf(JobSpec job) {
        Path directory = Path.of(job.program().cwd()).normalize();
        Path program = directory.resolve(job.program().executable()).normalize();
        if (job.transfer().usesScratch()) {
            return WORK + "/" + program.getFileName();
        }
        return program.startsWith(directory)
                ? WORK + "/" + directory.relativize(program)
                : BIN + "/" + program.getFileName();
    }

    public static String lastNameOf(String path) {
        String bare = path.replaceFirst("/+$", "");
        return bare.substring(bare.lastIndexOf('/') + 1);
    }
}
