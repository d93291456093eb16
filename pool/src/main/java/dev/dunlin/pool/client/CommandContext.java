package dev.dunlin.pool.client;

import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.why.Why;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.submit.Submitter;
import java.io.PrintStream;
import java.nio.file.Path;

/** One run of a {@link FrontEnd}'s command: its caller, its streams and its pool. */
public interface CommandContext {
    Submitter submitter();

    PrintStream out();

    /** Prints a line on standard error, with anything escaped that a terminal would act on. */
    void warn(String line);

    /** Users' text with anything escaped that a terminal would act on. */
    String printable(String text);

    /** The caller's name on this machine. */
    String user();

    /** The server or, if none is up, the records. */
    PoolAccess records();

    /** The server, which is started if none is up. */
    PoolAccess server();

    /** The pool's machine. A server is started if none is up. */
    NodeView machine();

    Why why(JobId id);

    /** A directory that holds a front end's commands, for a job's PATH. */
    Path shimsOf(FrontEnd frontEnd);

    /** Returns once a submission has ended. It rides out a restart of the server. */
    void await(long submission);

    /**
     * Runs jobs as {@code dunlin run} does, and returns its exit status.
     *
     * @param onTerminal whether the one job is to have the caller's terminal
     */
    int run(ParsedSubmission jobs, boolean onTerminal);
}
