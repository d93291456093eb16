package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.policy.PoolPolicy;
import java.util.Base64;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks the form of what a client or another pool has sent. */
public final class SubmissionChecks {
    private SubmissionChecks() {}

    static void check(Submission submission) {
        JobSpec common = submission.common();
        List<JobSpec.Changes> jobs = submission.jobs();
        List<Prerequisite> after = submission.after();
        int gangSize = submission.gangSize();

        require(common != null && jobs != null && after != null, "common, jobs and after are needed");
        require(
                !jobs.isEmpty() && jobs.size() <= Submission.MOST_JOBS,
                "a submission has from 1 to " + Submission.MOST_JOBS + " jobs");
        require(
                after.stream().allMatch(Objects::nonNull) && jobs.stream().allMatch(Objects::nonNull),
                "a list holds null");
        require(
                gangSize >= 0 && gangSize <= jobs.size(),
                "a gang of " + gangSize + " needs that many jobs, not " + jobs.size());
        check(common);
        jobs.forEach(SubmissionChecks::checkParts);
        SweepCaps caps = submission.caps();
        IntStream.of(caps.running(), caps.queued(), caps.idle(), caps.failures())
                .forEach(cap -> require(cap >= 0, "a cap is negative"));
        IntStream.of(caps.atOnce(), caps.idle())
                .forEach(cap -> require(
                        cap == 0 || cap >= gangSize,
                        "a gang of " + gangSize + " could never start under a cap of " + cap));
        if (submission.workflow() != null) {
            require(jobs.size() == 1 && gangSize == 0, "a workflow has one job, which stands for it");
            checkWorkflow(submission.workflow());
        }
    }

    /** Refuses a whole job that no process could be given, such as one from another pool. */
    public static void check(JobSpec job) {
        require(job != null, "a job is null");
        require(job.program() != null, "a job lacks its program");
        require(job.inherited() != null, "a job lacks inherited, which may be {}");
        require(job.env() != null, "a job lacks env, which may be {}");
        require(job.streams() != null, "a job lacks its streams");
        require(job.request() != null, "a job lacks its request");
        require(job.matching() != null, "a job lacks its matching");
        require(job.handling() != null, "a job lacks its handling");
        require(job.transfer() != null, "a job lacks its transfer");
        checkParts(new JobSpec.Changes(
                job.program(),
                job.inherited(),
                job.env(),
                job.streams(),
                job.request(),
                job.matching(),
                job.handling(),
                job.transfer(),
                job.rules()));
    }

    private static void checkParts(JobSpec.Changes job) {
        Optional.ofNullable(job.program()).ifPresent(SubmissionChecks::checkProgram);
        Optional.ofNullable(job.inherited()).ifPresent(SubmissionChecks::checkVariables);
        Optional.ofNullable(job.env()).ifPresent(SubmissionChecks::checkNamedVariables);
        Optional.ofNullable(job.streams()).ifPresent(SubmissionChecks::checkStreams);
        Optional.ofNullable(job.request()).ifPresent(SubmissionChecks::checkRequest);
        Optional.ofNullable(job.matching()).ifPresent(SubmissionChecks::checkMatching);
        Optional.ofNullable(job.handling()).ifPresent(SubmissionChecks::checkHandling);
        Optional.ofNullable(job.transfer()).ifPresent(SubmissionChecks::checkTransfer);
        Optional.ofNullable(job.rules()).ifPresent(SubmissionChecks::checkRules);
    }

    private static void checkRules(JobRules rules) {
        rules.growth().values().forEach(source -> checkExpression(requireNonNullElse(source, "")));
        require(
                rules.memorySteps().stream().allMatch(step -> step != null && isWithin(step, 1L << 30)),
                "a step of memory is negative or above 1 PiB");
        rules.concurrencyLimits()
                .forEach((name, count) -> require(
                        PoolPolicy.LIMIT_NAME.matcher(name).matches() && count != null && count > 0,
                        "a concurrency limit needs a name in lower case and a count above 0"));
        require(isWithin(rules.notBefore(), 1L << 46), "a job's not_before is out of range");
        require(rules.counterpart() == null || rules.counterpart() >= 0, "a job's counterpart is negative");
        BackendCommand.Warning warning = rules.warning();
        require(
                warning == null
                        || (warning.signal() > 0
                                && warning.signal() <= 64
                                && warning.recipients() != null
                                && isWithin(warning.seconds(), Integer.MAX_VALUE)),
                "a warning needs a signal, its recipients and a number of seconds");
        List<String> files =
                rules.checkpoint() == null ? null : rules.checkpoint().files();
        require(
                files == null || files.stream().allMatch(file -> isText(file) && !JobSpec.Transfer.isOutside(file)),
                "a checkpoint's files must be inside the job's directory");
    }

    private static void checkWorkflow(Workflow workflow) {
        require(
                Stream.of(
                                        workflow.file(),
                                        workflow.nodes(),
                                        workflow.edges(),
                                        workflow.descriptions(),
                                        workflow.categories(),
                                        workflow.throttles(),
                                        workflow.rescueFile())
                                .allMatch(Objects::nonNull)
                        && Stream.of(
                                        workflow.nodes(),
                                        workflow.edges(),
                                        workflow.descriptions(),
                                        workflow.categories().values())
                                .flatMap(Collection::stream)
                                .allMatch(Objects::nonNull),
                "a workflow lacks a part");
        int nodes = workflow.nodes().size();
        require(
                nodes > 0 && nodes <= Workflow.MOST_NODES,
                "a workflow has from 1 to " + Workflow.MOST_NODES + " nodes");
        require(
                Stream.of(workflow.file(), workflow.rescueFile(), workflow.resumedFrom())
                        .allMatch(SubmissionChecks::isPath),
                "a workflow's files must be absolute paths");
        require(
                workflow.descriptions().stream()
                        .allMatch(description -> isText(description.source())
                                && (description.lines() == null || areTexts(description.lines()))),
                "a workflow's description is malformed");
        Set<String> names = new HashSet<>();
        for (Workflow.Node node : workflow.nodes()) {
            require(isText(node.name()) && names.add(node.name()), "each node needs a name of its own");
            require(
                    node.description() >= 0
                            && node.description() < workflow.descriptions().size()
                            && node.directory() != null
                            && isPath(node.directory())
                            && areTexts(node.before())
                            && areTexts(node.after())
                            && node.scripts() != null
                            && node.scripts().values().stream().allMatch(SubmissionChecks::isScript)
                            && (node.expected() == null || node.expected().request() != null),
                    "the node " + node.name() + " is malformed");
            Optional.ofNullable(node.expected())
                    .map(Workflow.Expected::request)
                    .ifPresent(SubmissionChecks::checkRequest);
        }
        require(
                workflow.edges().stream()
                        .flatMap(edge -> Stream.of(edge.parents(), edge.children()))
                        .allMatch(side -> side != null
                                && !side.isEmpty()
                                && side.stream().allMatch(node -> node != null && node >= 0 && node < nodes)),
                "an edge needs parents and children among the workflow's nodes");
        List<String> cycle = new WorkflowOrder(workflow).cycle();
        require(cycle.isEmpty(), "the workflow has a cycle: " + String.join(" -> ", cycle));
    }

    private static boolean isScript(Workflow.@Nullable Script script) {
        return script != null
                && areTexts(script.command())
                && !script.command().isEmpty()
                && isPath(script.output())
                && isPath(script.error());
    }

    private static boolean areTexts(@Nullable List<String> texts) {
        return texts != null && texts.stream().allMatch(SubmissionChecks::isText);
    }

    private static void checkProgram(JobSpec.Program program) {
        require(isText(program.executable()) && !program.executable().isEmpty(), "a job needs an executable");
        require(program.argv() != null, "a job's program lacks argv, which may be []");
        require(program.argv().stream().allMatch(SubmissionChecks::isText), "an argument is null or holds a NUL");
        require(program.cwd() != null && isPath(program.cwd()), "a job's cwd must be an absolute path");
        require(isWithin((long) program.umask(), 0777), "a umask is from 0 to 0777");
        Optional.ofNullable(program.computed()).ifPresent(variables -> {
            checkVariables(variables);
            variables.values().forEach(SubmissionChecks::checkExpression);
        });
        try {
            Base64.getDecoder().decode(requireNonNullElse(program.script(), ""));
        } catch (IllegalArgumentException malformed) {
            throw new InputException("a job's script must be in Base64");
        }
    }

    private static void checkStreams(JobSpec.Streams streams) {
        require(streams.unnamed() != null, "a job's streams lack unnamed");
        require(
                Stream.of(streams.stdin(), streams.stdout(), streams.stderr(), streams.log())
                        .allMatch(SubmissionChecks::isPath),
                "a job's streams must be absolute paths");
    }

    private static void checkRequest(JobSpec.Request request) {
        require(request.millicores() > 0, "a job's millicores must be above 0");
        require(
                isWithin(request.millicores(), 1L << 40)
                        && isWithin(request.memoryMib(), 1L << 30)
                        && isWithin(request.diskKib(), 1L << 40)
                        && request.gpus() >= 0,
                "a request is negative or above 1 PiB");
        require(
                request.gpuShare() == 0
                        || (request.gpus() == 1 && isWithin((long) request.gpuShare(), Resources.WHOLE_DEVICE - 1)),
                "gpu_share is in thousandths of one GPU, from 1 to 999, and needs gpus to be 1");
        checkExpression(request.memoryExpression());
    }

    private static void checkMatching(JobSpec.Matching matching) {
        require(matching.attrs() != null, "a job's matching lacks attrs, which may be {}");
        require(
                matching.attrs().size() <= Submission.MOST_ATTRIBUTES,
                "a job may have at most " + Submission.MOST_ATTRIBUTES + " attributes");
        require(matching.attrs().values().stream().allMatch(Objects::nonNull), "an attribute is null");
        matching.attrs().values().forEach(SubmissionChecks::checkExpression);
        Stream.of(matching.requirements(), matching.rank(), matching.requireGpus())
                .forEach(SubmissionChecks::checkExpression);
    }

    private static void checkHandling(JobSpec.Handling handling) {
        require(isText(handling.queue()), "a job's handling lacks its queue, which may be \"\"");
        require(isWithin((long) handling.stopSignal(), 64), "a job's stop_signal is from 0 to 64");
        require(
                Stream.of(handling.durationSeconds(), handling.allowedSeconds(), handling.graceSeconds())
                        .allMatch(span -> isWithin(span, Integer.MAX_VALUE)),
                "a duration is negative or above 68 years");
        JobSpec.Retries retries = handling.retries();
        checkExpression(retries == null ? null : retries.until());
    }

    private static void checkTransfer(JobSpec.Transfer transfer) {
        require(
                transfer.mode() != null && JobSpec.Transfer.MODES.contains(transfer.mode()),
                "a job's transfer mode must be YES, NO or IF_NEEDED, not "
                        + Field.quote(String.valueOf(transfer.mode())));
        require(
                Stream.of(transfer.input(), transfer.output())
                        .allMatch(names -> names == null || names.stream().allMatch(SubmissionChecks::isText)),
                "a file to transfer is null or holds a NUL");
        Remaps.parse(transfer.remaps());
    }

    private static void checkNamedVariables(Map<String, String> variables) {
        checkVariables(variables);
        Variables.CREDENTIALS.forEach(name -> require(
                !variables.containsKey(name), "a job cannot be given " + name + ", since credentials are not stored"));
    }

    private static void checkVariables(Map<String, String> variables) {
        variables.forEach((name, value) -> require(
                isText(name) && !name.isEmpty() && name.indexOf('=') < 0 && isText(value),
                "a variable's name or value is invalid"));
    }

    private static void checkExpression(@Nullable String source) {
        try {
            if (source != null) {
                Expression.parse(source);
            }
        } catch (ClassAdException bad) {
            throw new InputException(Field.quote(String.valueOf(source)) + ": " + bad.getMessage());
        }
    }

    private static boolean isWithin(@Nullable Long amount, long most) {
        return amount == null || (amount >= 0 && amount <= most);
    }

    private static boolean isPath(@Nullable String path) {
        return path == null || (path.startsWith("/") && isText(path));
    }

    private static boolean isText(@Nullable String text) {
        return text != null && text.indexOf('\0') < 0;
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw new InputException(message);
        }
    }
}
