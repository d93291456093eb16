package dev.dunlin.pool.workflow;

import dev.dunlin.pool.dag.NodeJobs;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.pool.supervisor.RunAsUser;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the descriptions of nodes that are ready, away from the loop and with their owner's rights. */
final class NodeReader {
    /** A node to be read, for a submission of this number. */
    record Request(NodeProgress progress, NodeJobs.Context context, long number) {}

    /**
     * What has come of it.
     *
     * @param jobs null if it cannot be submitted, for the cause in {@code fault}
     */
    record Result(
            NodeProgress progress, long number, @Nullable ParsedJobs jobs, String fault) {}

    private static final int BATCH = 100;

    private final ExecutorService thread = Threads.pool("workflow", 1);
    private final Workflow workflow;
    private final String account;
    private final Submitter submitter;

    NodeReader(Workflow workflow, PoolJob own) {
        this.workflow = workflow;
        account = own.submission().account();
        JobSpec.Program program = own.spec().program();
        submitter = new Submitter(
                Path.of(program.cwd()), own.spec().inherited(), InputStream.nullInputStream(), program.umask(), () -> {
                    if (!account.equals(UnixAccounts.own().name())) {
                        throw new InputException(
                                "in a shared pool, a node's description can neither run a command nor read a device; let a PRE script write a file");
                    }
                });
    }

    /** Gives the results a few at a time, on its own thread. */
    void read(List<Request> requests, Consumer<List<Result>> done) {
        thread.execute(() -> {
            for (int from = 0; from < requests.size(); from += BATCH) {
                done.accept(requests.subList(from, Math.min(requests.size(), from + BATCH)).stream()
                        .map(this::read)
                        .toList());
            }
        });
    }

    void close() {
        thread.shutdownNow();
    }

    private Result read(Request request) {
        try {
            ParsedJobs jobs = RunAsUser.as(account, () -> {
                ParsedJobs read = NodeJobs.read(
                        workflow, request.progress().node, request.context(), submitter, request.number());
                read.submission(request.number(), false).check();
                read.makeDirectories();
                for (String shared : read.sharedFiles()) {
                    Files.write(Path.of(shared), new byte[0]);
                }
                return read;
            });
            return new Result(request.progress(), request.number(), jobs, "");
        } catch (IOException | RuntimeException fault) {
            return new Result(
                    request.progress(),
                    request.number(),
                    null,
                    fault instanceof InputException ? String.valueOf(fault.getMessage()) : fault.toString());
        }
    }
}
