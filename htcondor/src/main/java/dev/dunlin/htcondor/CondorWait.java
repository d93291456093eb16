package dev.dunlin.htcondor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.runtime.input.InputException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code condor_wait}, which reads only the event log. */
final class CondorWait {
    private static final Pattern EVENT = Pattern.compile("(000|005|009) \\((\\d{1,18})\\.(\\d{1,9})\\.\\d+\\) .*");
    private static final long POLL_MILLIS = 100;

    private final @Nullable JobId wanted;
    private final Set<JobId> open = new HashSet<>();
    private final StringBuilder line = new StringBuilder();
    private long ended;

    private CondorWait(@Nullable JobId wanted) {
        this.wanted = wanted;
    }

    static int run(Flags flags, CommandContext context) {
        context.submitter().beforeUsingProcess().run();
        List<String> operands = new ArrayList<>();
        long seconds = Integer.MAX_VALUE;
        long enough = Long.MAX_VALUE;
        while (flags.hasMore()) {
            if (flags.takes("wait", 1)) {
                seconds = flags.number("-wait");
            } else if (flags.takes("num", 1)) {
                enough = flags.number("-num");
            } else {
                operands.add(flags.operand());
            }
        }
        if (operands.isEmpty() || operands.size() > 2) {
            throw new InputException("write: condor_wait [-wait SECONDS] [-num N] LOG [ID]");
        }
        CondorWait waiter = new CondorWait(operands.size() == 2 ? JobId.parse(operands.get(1)) : null);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        try (Reader log =
                new BufferedReader(new InputStreamReader(context.submitter().open(operands.get(0)), UTF_8))) {
            for (waiter.read(log); !waiter.open.isEmpty() && waiter.ended < enough; waiter.read(log)) {
                if (System.nanoTime() - deadline >= 0) {
                    context.out().println("Time expired.");
                    return 1;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
            }
        } catch (IOException failure) {
            throw InputException.unreadable(operands.get(0), failure);
        }
        if (waiter.ended == 0) {
            throw new InputException(operands.get(0) + " does not mention "
                    + (waiter.wanted == null ? "any job" : "the job " + waiter.wanted));
        }
        context.out()
                .println(waiter.open.isEmpty() ? "All jobs done." : "Specified number of jobs (" + enough + ") done.");
        return 0;
    }

    /** As far as it has been written. */
    private void read(Reader log) throws IOException {
        for (int next = log.read(); next >= 0; next = log.read()) {
            if (next != '\n') {
                line.append((char) next);
                continue;
            }
            Matcher event = EVENT.matcher(line);
            if (event.matches()) {
                JobId id = new JobId(Long.parseLong(event.group(2)), Integer.parseInt(event.group(3)));
                if (!event.group(1).equals("000")) {
                    ended += open.remove(id) ? 1 : 0;
                } else if (wanted == null || wanted.covers(id)) {
                    open.add(id);
                }
            }
            line.setLength(0);
        }
    }
}
