package dev.dunlin.pool.submit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.Expression;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the commands that say when a job starts, and what becomes of it when it exits. */
final class JobPolicyReader {
    /** By command, the attribute that it is kept in. */
    private static final Map<String, String> EXPRESSIONS = new TreeMap<>(Map.of(
            "on_exit_remove",
            "OnExitRemove",
            "on_exit_hold",
            "OnExitHold",
            "on_exit_hold_reason",
            "OnExitHoldReason",
            "on_exit_hold_subcode",
            "OnExitHoldSubCode",
            "periodic_hold",
            "PeriodicHold",
            "periodic_hold_reason",
            "PeriodicHoldReason",
            "periodic_hold_subcode",
            "PeriodicHoldSubCode",
            "periodic_release",
            "PeriodicRelease",
            "periodic_remove",
            "PeriodicRemove",
            "leave_in_queue",
            "LeaveJobInQueue"));

    /** HTCondor keeps these up to date and the pool does not, so a test of one would never come true. */
    private static final Set<String> UNKNOWN = Set.of(
            "diskusage",
            "diskusage_raw",
            "residentsetsize_raw",
            "imagesize_raw",
            "memoryprovisioned",
            "cpususage",
            "gpusaverageusage",
            "gpusmemoryusage",
            "numsystemholds",
            "numholdsbyreason",
            "numshadowexceptions",
            "numjobmatches",
            "numrestarts",
            "lastjobstatus",
            "lastvacatetime",
            "committedtime",
            "cumulativeslottime",
            "remotesyscpu",
            "shadowbday",
            "servertime",
            "lastremotehost",
            "joblaststartdate");

    private static final int MOST_STEPS = 100;

    private final JobSettings settings;

    JobPolicyReader(JobSettings settings) {
        this.settings = settings;
    }

    /** A command that is written as an attribute is among them already. */
    Map<String, String> addExpressionsTo(Map<String, String> attributes) {
        EXPRESSIONS.forEach((command, attribute) -> {
            String source = settings.get(command, JobPolicyReader::expression);
            if (source != null && attributes.keySet().stream().noneMatch(attribute::equalsIgnoreCase)) {
                attributes.put(attribute, source);
            }
        });
        return attributes;
    }

    JobRules rules(JobSpec.Request request, Map<String, String> growth, JobSpec.Transfer transfer) {
        Long notBefore = settings.get("deferral_time", text -> 1_000 * JobSettings.integer(text));
        JobRules rules = new JobRules(
                growth,
                memorySteps(request),
                requireNonNullElse(settings.get("concurrency_limits", ConcurrencyLimits::parse), Map.of()),
                checkpoint(transfer),
                null,
                notBefore,
                false,
                false,
                false,
                false,
                null);
        return rules.equals(JobRules.NONE) ? JobRules.NONE : rules;
    }

    SweepCaps caps() {
        Long queued = settings.get("max_materialize", JobSettings::integer);
        Long idle = settings.get("max_idle materialize_max_idle", JobSettings::integer);
        if (idle != null && idle < 1) {
            throw settings.error("max_idle materialize_max_idle", "must be at least 1, or no job could start");
        }
        return new SweepCaps(
                0, queued == null ? 0 : Math.max(0, queued.intValue()), idle == null ? 0 : idle.intValue(), 0);
    }

    static void refuseUnknownAttributes(Expression expression) {
        expression.names().stream().filter(UNKNOWN::contains).findFirst().ifPresent(name -> {
            throw new InputException("the attribute " + name + " is not implemented, so it would always be undefined");
        });
    }

    private static String expression(String text) {
        Expression expression = Expression.parse(text);
        refuseUnknownAttributes(expression);
        return expression.source();
    }

    private BackendCommand.@Nullable Checkpoint checkpoint(JobSpec.Transfer transfer) {
        Long code = settings.get("checkpoint_exit_code", JobSettings::integer);
        List<String> own = settings.get("transfer_checkpoint_files", TransferReader::files);
        if (code == null) {
            if (own != null) {
                throw settings.error("transfer_checkpoint_files", "needs a checkpoint_exit_code");
            }
            return null;
        }
        if (code < 0 || code > 255) {
            throw settings.error("checkpoint_exit_code", "an exit status is from 0 to 255");
        }
        if (own != null && own.stream().anyMatch(JobSpec.Transfer::isOutside)) {
            throw settings.error("transfer_checkpoint_files", "its files must be inside the job's directory");
        }
        List<String> files = own != null ? own : transfer.output();
        boolean saved = files == null ? transfer.usesScratch() : files.stream().noneMatch(JobSpec.Transfer::isOutside);
        return new BackendCommand.Checkpoint(code.intValue(), saved ? files : null, saved);
    }

    private List<Long> memorySteps(JobSpec.Request request) {
        String listed = settings.get("retry_request_memory", text -> text);
        String increase = settings.get("retry_request_memory_increase", text -> text);
        Long most = settings.get("retry_request_memory_max", text -> RequestReader.mebibytes(text, 0));
        if (listed == null && increase == null && most == null) {
            return List.of();
        }
        String command = listed != null
                ? "retry_request_memory"
                : increase != null ? "retry_request_memory_increase" : "retry_request_memory_max";
        long first = requireNonNullElse(request.memoryMib(), 0L);
        if (first == 0) {
            throw settings.error(command, "needs an amount in request_memory to start from");
        }
        if (listed != null ? increase != null || most != null : most == null) {
            throw settings.error(
                    command,
                    "give either retry_request_memory, or retry_request_memory_max with any retry_request_memory_increase");
        }
        return requireNonNull(settings.getAfresh(
                command,
                text -> listed != null
                        ? listedSteps(text, first)
                        : increasingSteps(increase, first, requireNonNull(most))));
    }

    private static List<Long> listedSteps(String text, long first) {
        List<Long> steps = new ArrayList<>();
        long last = first;
        // A comma inside brackets belongs to an expression.
        for (String item : text.split(",(?![^(]*\\))", MOST_STEPS)) {
            last = above(last, RequestReader.mebibytes(item.strip(), last));
            steps.add(last);
        }
        return steps;
    }

    /** An amount is added each time, and an expression of RequestMemory gives the next. */
    private static List<Long> increasingSteps(@Nullable String increase, long first, long most) {
        List<Long> steps = new ArrayList<>();
        above(first, most);
        for (long last = first; increase != null && steps.size() < MOST_STEPS; steps.add(last)) {
            long given = RequestReader.mebibytes(increase, last);
            last = above(last, increase.toLowerCase(Locale.ROOT).contains("requestmemory") ? given : last + given);
            if (last >= most) {
                break;
            }
        }
        steps.add(most);
        return steps;
    }

    private static long above(long last, long next) {
        if (next <= last) {
            throw new InputException("each amount must be above the one before, and " + next + " MiB follows " + last);
        }
        return next;
    }
}
