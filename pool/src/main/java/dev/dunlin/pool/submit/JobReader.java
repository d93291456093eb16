package dev.dunlin.pool.submit;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SignalNames;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.Durations;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a job of the commands as they stand. */
final class JobReader {
    static final String EXECUTABLE = "executable cmd";
    private static final String DIRECTORY = "initialdir initial_dir iwd job_iwd";
    private final JobSettings settings;
    private final RequestReader requests;
    private final Submitter submitter;
    private final Diagnostics diagnostics;
    private final Macros macros;
    private final TransferReader transfers;
    private final String cluster;
    private final JobPolicyReader policy;

    /** Whether an executable or a directory may yet be made. */
    private final boolean early;

    JobReader(
            Macros macros,
            JobSettings settings,
            Submitter submitter,
            Diagnostics diagnostics,
            String cluster,
            boolean early) {
        this.early = early;
        policy = new JobPolicyReader(settings);
        this.cluster = cluster;
        this.macros = macros;
        this.settings = settings;
        this.submitter = submitter;
        this.diagnostics = diagnostics;
        requests = new RequestReader(macros, settings);
        transfers = new TransferReader(settings, diagnostics);
    }

    void startQueue(Statement line) {
        settings.startQueue(line);
        requests.startQueue();
    }

    /** @throws InputException if so many more jobs would be too much to describe */
    void allowFor(long jobs) {
        requests.allowFor(jobs);
    }

    /** How many jobs each step of a parallel job makes, or zero in any other universe. */
    int machineCount() {
        String universe = Objects.requireNonNullElse(settings.get("universe", Macros::keyOf), "vanilla");
        if (!List.of("vanilla", "local", "scheduler", "parallel", "container", "docker")
                .contains(universe)) {
            throw settings.error(
                    "universe",
                    Field.quote(universe) + " is not implemented; use vanilla, container, local or parallel");
        }
        Long count = universe.equals("parallel")
                ? settings.get("machine_count node_count nodecount", JobSettings::integer)
                : Long.valueOf(0);
        if (count == null || (universe.equals("parallel") && count < 1)) {
            throw settings.error("universe", "a parallel job needs a machine_count of at least 1");
        }
        return count.intValue();
    }

    /** How many of the submission's jobs must start together: zero for none, and at most all of them. */
    int gangSize() {
        Long size = settings.get("gang_size", JobSettings::integer);
        if (size != null && size < 1) {
            throw settings.error("gang_size", "must be at least 1");
        }
        boolean all = Boolean.TRUE.equals(ownCommand("gang", JobSettings::truth)) || machineCount() > 0;
        return size != null ? size.intValue() : all ? Integer.MAX_VALUE : 0;
    }

    JobSpec read(int index) {
        Path directory = Objects.requireNonNullElse(settings.get(DIRECTORY, this::directory), submitter.directory());
        Map<String, String> env =
                Objects.requireNonNullElse(settings.get("environment env", Quoting::environment), Map.of());
        Map<String, String> attributes = policy.addExpressionsTo(requests.attributes());
        JobSpec.Request request = requests.request(attributes, index);
        JobSpec.Program program = program(directory, env);
        Getenv taken = requireNonNullElse(
                settings.get("getenv get_env", text -> Getenv.of(text, submitter.environment())), Getenv.NONE);
        Map<String, String> named = taken.named();
        if (!env.isEmpty()) {
            named = new TreeMap<>(named);
            named.putAll(env);
        }

        Map<String, String> inherited =
                request.gpus() > 0 ? taken.inheritedWithGpusOf(submitter.environment()) : taken.inherited();
        JobSpec.Transfer transfer = transfers.read(
                directory, ownCommand("shell", text -> text) != null, ownCommand("flock", JobSettings::truth));
        return new JobSpec(
                program,
                inherited,
                named,
                new JobSpec.Streams(
                        stream("input stdin in", directory, false),
                        stream("output stdout out", directory, true),
                        stream("error stderr err", directory, true),
                        stream("log userlog", directory, true),
                        BackendCommand.Unnamed.TAIL,
                        null),
                request,
                requests.matching(attributes, request.gpus() > 0),
                handling(),
                transfer,
                policy.rules(request, requests.growth(), transfer));
    }

    SweepCaps caps() {
        return policy.caps();
    }

    private JobSpec.Program program(Path directory, Map<String, String> env) {
        String shell = ownCommand("shell", text -> text);
        boolean checked = transfers.sendsExecutable();
        String executable = settings.get(EXECUTABLE, text -> executable(text, checked));
        List<String> argv = Objects.requireNonNullElse(settings.get("arguments args", Quoting::arguments), List.of());
        if (shell != null) {
            executable = "/bin/sh";
            argv = List.of("-c", shell);
        }
        if (executable == null) {
            throw settings.lineOf(EXECUTABLE).error("the job has no executable; set one before its queue statement");
        }
        boolean machineMacros =
                Stream.concat(argv.stream(), env.values().stream()).anyMatch(text -> text.contains("$$("));
        return new JobSpec.Program(executable, argv, directory.toString(), submitter.umask(), machineMacros);
    }

    private String executable(String text, boolean checked) {
        Path file = pathOf(text, submitter.directory());
        if (!checked) {
            return text.contains("/") || Files.exists(file) ? file.toString() : text;
        }
        if (early && !Files.exists(file)) {
            diagnostics.warn(settings.warning(EXECUTABLE, file + " does not exist yet"));
            return file.toString();
        }
        if (!Files.isRegularFile(file)) {
            throw new InputException(
                    file
                            + (Files.exists(file)
                                    ? " is not a file"
                                    : " does not exist; a path starts in the directory that you submit from, and PATH is not searched"));
        }
        if (!Files.isReadable(file) && !Files.isExecutable(file)) {
            diagnostics.fault(() -> settings.warning(EXECUTABLE, "cannot read " + file));
        }
        BatchScripts.complaintAbout(text, file)
                .ifPresent(complaint -> diagnostics.warnOnce(
                        () -> settings.warning(
                                EXECUTABLE,
                                "only this file's requests count, and not those in the comments of " + text),
                        "script"));
        return file.toString();
    }

    private Path directory(String text) {
        Path directory = pathOf(text, submitter.directory());
        if (!early && !Files.isDirectory(directory) && !willBeMade(directory)) {
            throw new InputException("there is no directory " + directory);
        }
        return directory;
    }

    private @Nullable String stream(String names, Path directory, boolean written) {
        Path file = settings.getAfresh(names, text -> pathOf(text, directory));
        if (file == null) {
            return null;
        }
        File parent = Objects.requireNonNullElse(file.getParent(), file).toFile();
        if (written && !parent.exists() && willBeMade(parent.toPath())) {
            return file.toString();
        }
        if (written
                ? file.toFile().isDirectory()
                        || !(file.toFile().canWrite() || (parent.isDirectory() && parent.canWrite()))
                : !file.toFile().canRead()) {
            diagnostics.fault(() -> settings.warning(
                    names,
                    "cannot " + (written ? "write " : "read ") + file
                            + (parent.isDirectory() ? "" : ", as there is no directory " + parent)));
        }
        return file.toString();
    }

    /** Nobody can make a directory beforehand that is named after the submission's number, so that is done for them. */
    private boolean willBeMade(Path directory) {
        Path missing = directory;
        while (missing.getParent() != null && !Files.exists(missing.getParent())) {
            missing = missing.getParent();
        }
        boolean numbered = Stream.of("cluster", "clusterid").anyMatch(macros::isUsed)
                && requireNonNullElse(missing.getParent(), missing)
                        .relativize(directory)
                        .toString()
                        .contains(cluster);
        if (numbered) {
            diagnostics.directories.add(directory);
        }
        return numbered;
    }

    /** The attribute AccountingGroup has the user's name after the group's. */
    private String queue(String text) {
        String group = Quoting.unquoted(text);
        String user = "." + System.getProperty("user.name");
        return macros.definition("my.accountinggroup") != null && group.endsWith(user)
                ? group.substring(0, group.length() - user.length())
                : group;
    }

    private JobSpec.Handling handling() {
        Long most = settings.get("max_retries jobmaxretries", JobSettings::integer);
        Long success = settings.get("success_exit_code", JobSettings::integer);
        String until = settings.get(
                "retry_until",
                text -> text.matches("\\d+")
                        ? "ExitCode =?= " + JobSettings.integer(text)
                        : JobSettings.expression(text));
        return new JobSpec.Handling(
                Objects.requireNonNullElse(settings.get("priority prio", JobSettings::integer), 0L)
                        .intValue(),
                Objects.requireNonNullElse(settings.get("accounting_group", this::queue), ""),
                settings.get("batch_name jobbatchname", Quoting::unquoted),
                Boolean.TRUE.equals(settings.get("hold", JobSettings::truth)),
                most == null && success == null && until == null
                        ? null
                        : new JobSpec.Retries(
                                most == null ? JobSpec.Retries.USUAL : most.intValue(),
                                success == null ? 0 : success.intValue(),
                                until),
                ownCommand("duration", JobReader::seconds),
                settings.get("allowed_execute_duration", JobReader::seconds),
                settings.get("job_max_vacate_time", JobReader::seconds),
                Objects.requireNonNullElse(settings.get("kill_sig", SignalNames::parse), 0));
    }

    /** Files written for HTCondor may have a macro of the same name, and then it is no command. */
    private <T> @Nullable T ownCommand(String name, Function<String, T> parser) {
        return macros.isMentioned(name) ? null : settings.get(name, parser);
    }

    private static Path pathOf(String text, Path base) {
        if (text.contains("$$(")) {
            throw new InputException("$$() is implemented only in arguments and environment");
        }
        Path path = base.resolve(text);
        // Taking out .. could change the meaning, where a link comes before it.
        return text.contains("..") ? path : path.normalize();
    }

    /** A number of seconds, an expression, or with units such as 90m. */
    private static long seconds(String text) {
        try {
            long seconds = text.matches("\\d.*[A-Za-z]")
                    ? (Durations.parse(text).toMillis() + 999) / 1000
                    : JobSettings.integer(text);
            if (seconds < 0 || seconds > Integer.MAX_VALUE) {
                throw new InputException(Field.quote(text) + " is negative or too long");
            }
            return seconds;
        } catch (IllegalArgumentException bad) {
            throw new InputException(String.valueOf(bad.getMessage()));
        }
    }
}
