package dev.dunlin.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.JobPages;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.supervisor.KeptOutput;
import dev.dunlin.runtime.input.InputException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin logs}. */
@Command(
        name = "logs",
        description = "Prints what jobs have written to standard output and error, on the same two streams.",
        footerHeading = "%nExamples:%n",
        footer = {"  dunlin logs 12.0", "  dunlin logs -f 12.0", "  dunlin logs 12 2>/dev/null"})
public final class LogsCommand implements Callable<Integer> {
    private static final long POLL_MILLIS = 100;

    private final Terminal terminal;

    @Parameters(arity = "1..*", paramLabel = "ID", description = "Jobs (12.0) or submissions (12), one after another.")
    private List<String> ids = new ArrayList<>();

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing until the job has ended.")
    private boolean follow;

    @Mixin
    private OutputOption output = new OutputOption();

    public LogsCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws InterruptedException {
        Servers servers = terminal.servers();
        List<Map<String, String>> texts = new ArrayList<>();
        for (JobPages jobs = new JobPages(servers.serverOrRecords(), PoolAccess.Query.of(OptionValues.ids(ids), 1), 0);
                jobs.hasNext() && !terminal.out().checkError(); ) {
            JobView job = jobs.next();
            if (output.isJson()) {
                ByteArrayOutputStream out = new ByteArrayOutputStream();
                ByteArrayOutputStream err = new ByteArrayOutputStream();
                copy(job, servers, new PrintStream(out, false, UTF_8), new PrintStream(err, false, UTF_8));
                texts.add(new TreeMap<>(Map.of(
                        "id", job.id().toString(), "stdout", out.toString(UTF_8), "stderr", err.toString(UTF_8))));
            } else {
                copy(job, servers, terminal.out(), terminal.err());
            }
        }
        if (output.isJson()) {
            Json.printValue(terminal.out(), "logs", texts);
        }
        return ExitStatus.DONE;
    }

    private void copy(JobView first, Servers servers, PrintStream out, PrintStream err) throws InterruptedException {
        ReconnectPolicy reconnect = new ReconnectPolicy(servers::serverOrRecords, terminal::note);
        long[] offsets = {0, 0};
        JobView last = first;
        for (JobView job = first;
                ;
                job = reconnect.call(pool -> pool.jobs(PoolAccess.Query.of(List.of(first.id()), 1))
                        .jobs()
                        .get(0))) {
            // The streams of an attempt in another pool begin afresh.
            if (job.attempts() != last.attempts() && (job.pool() != null || last.pool() != null)) {
                Arrays.fill(offsets, 0);
            }
            last = job;
            // Before its first start, or after an attempt that sent nothing back, a file of that name is some earlier
            // job's.
            if (job.pool() != null && job.state() == JobState.WAITING) {
                if (!follow) {
                    terminal.note(
                            "job " + job.id() + " came back from " + job.pool() + " without its output, and waits");
                }
            } else if (job.attempts() > 0) {
                copy(reconnect, job, false, offsets, out);
                if (job.stderr() == null || !job.stderr().equals(job.stdout())) {
                    copy(reconnect, job, true, offsets, err);
                }
            } else if (!follow) {
                terminal.note("job " + job.id() + " has not run");
            }
            if (!follow || job.state().isFinal() || out.checkError()) {
                if (job.reason() != null && job.reason().contains(KeptOutput.DISK_WAS_FULL)) {
                    terminal.warn("job " + job.id() + ": " + KeptOutput.DISK_WAS_FULL);
                }
                return;
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    private void copy(ReconnectPolicy reconnect, JobView job, boolean error, long[] offsets, PrintStream sink)
            throws InterruptedException {
        int stream = error ? 1 : 0;
        // A job's own files are written only when it comes back from another pool.
        String file =
                job.pool() != null && job.state() == JobState.RUNNING ? null : error ? job.stderr() : job.stdout();
        for (boolean more = true; more && !sink.checkError(); ) {
            PoolAccess.Output piece = file == null
                    ? reconnect.call(pool -> pool.output(job.id(), error, offsets[stream]))
                    : read(Path.of(file), offsets[stream]);
            int start = 0;
            if (piece.offset() > offsets[stream]) {
                start = startOfAWholeLine(piece.bytes());
                terminal.warn("the first " + (piece.offset() + start) + " bytes of job " + job.id() + "'s standard "
                        + (error ? "error" : "output") + " are not kept; a file that the submit file names as its "
                        + (error ? "error" : "output") + " gets all");
            }
            sink.write(piece.bytes().array(), start, piece.bytes().limit() - start);
            offsets[stream] = piece.offset() + piece.bytes().limit();
            more = piece.bytes().limit() == PoolAccess.Output.LARGEST_BYTES;
        }
        sink.flush();
    }

    private static int startOfAWholeLine(ByteBuffer bytes) {
        return IntStream.range(0, bytes.limit())
                        .filter(at -> bytes.get(at) == '\n')
                        .findFirst()
                        .orElse(-1)
                + 1;
    }

    /** A job's own file is read with the caller's rights, not the server's. A retry starts it afresh. */
    private static PoolAccess.Output read(Path file, long offset) {
        if (Files.notExists(file)) {
            return new PoolAccess.Output(0, ByteBuffer.allocate(0));
        }
        try {
            return PoolAccess.Output.of(file, Files.size(file) < offset ? 0 : offset, Long.MAX_VALUE);
        } catch (IOException failure) {
            throw PoolException.failed(String.valueOf(
                    InputException.unreadable(file.toString(), failure).getMessage()));
        }
    }
}
