package dev.dunlin.pool.submit;

import static java.util.Objects.requireNonNull;

import dev.dunlin.classad.ClassAdException;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pass through a submit file. */
final class Interpreter {
    static final int MOST_INCLUDE_DEPTH = 20;

    private static final Pattern ASSIGNMENT = Pattern.compile("(?s)(\\+?[\\w.]++)\\s*+(@?)=\\s*+(.*)");
    private static final Pattern KEYWORD = Pattern.compile("(?is)(if|elif|else|endif|queue)(?![\\w.])\\s*+(.*)");
    private static final Pattern DIRECTIVE =
            Pattern.compile("(?is)(include|error|warning)\\s*+(ifexist)?\\s*+(command)?\\s*+:\\s*+(.*)");

    private final Submitter submitter;
    private final SubmitSources sources;
    private final Macros macros;
    private final JobSettings settings;
    private final JobReader reader;
    private final Diagnostics diagnostics = new Diagnostics();
    private final List<JobSpec> jobs = new ArrayList<>();
    private final SubmitFile file;
    private SweepCaps caps = SweepCaps.NONE;

    private int gangSize;
    private long characters;
    private @Nullable Statement lastQueue;

    Interpreter(SubmitFile file, String cluster) {
        this.file = file;
        submitter = file.submitter;
        sources = file.sources;

        ZonedDateTime now = ZonedDateTime.now(ZoneId.systemDefault());
        Map<String, String> builtIn = new HashMap<>(Map.of(
                "cluster",
                cluster,
                "clusterid",
                cluster,
                "submit_file",
                file.name,
                "submit_time",
                Long.toString(now.toEpochSecond()),
                "year",
                Integer.toString(now.getYear()),
                "month",
                Printf.ofInteger("%02d", now.getMonthValue()),
                "day",
                Printf.ofInteger("%02d", now.getDayOfMonth()),
                "arch",
                HostIdentity.ARCH,
                "opsys",
                HostIdentity.OP_SYS,
                "islinux",
                "1"));
        Stream.of("process", "procid", "step", "row").forEach(counter -> builtIn.put(counter, "0"));
        builtIn.putAll(file.macros);
        macros = new Macros(submitter, builtIn);
        settings = new JobSettings(macros);
        reader = new JobReader(macros, settings, submitter, diagnostics, cluster, sources.early);
    }

    ParsedJobs run() {
        String name = file.name;
        read(new Statements("the command line", file.assignments, 0), 0);
        List<String> lines = file.inline != null ? file.inline : sources.file(name);
        BatchScripts.complaintAbout(name, lines).ifPresent(complaint -> {
            throw new InputException(complaint);
        });

        if (!lines.isEmpty() && lines.get(0).matches("#!.*\\b(sh|bash|python[\\d.]*|perl|Rscript)\\b.*")) {
            throw new InputException(name + " is a script, not a submit file; put -- before a command");
        }
        read(new Statements(name, lines, file.inlineAfterLine), 0);
        int end = file.inlineAfterLine + Math.max(1, lines.size());
        if (file.ending != null && lastQueue == null) {
            read(new Statements(name, List.of(file.ending), end), 0);
        } else if (file.ending != null && file.inline == null) {
            throw requireNonNull(lastQueue)
                    .error("the file has a queue statement, so the command line cannot give one");
        }
        return finish(new Statement(name, end, ""));
    }

    private ParsedJobs finish(Statement end) {
        if (lastQueue == null) {
            throw end.error("there is no queue statement, so there are no jobs");
        }
        if (jobs.isEmpty()) {
            return new ParsedJobs(
                    jobs,
                    0,
                    caps,
                    List.of(),
                    null,
                    0,
                    List.of(),
                    List.of(lastQueue.warning("this queues no jobs: its count is 0, or it has no items")),
                    List.of());
        }

        if (gangSize != Integer.MAX_VALUE && gangSize > jobs.size()) {
            throw settings.error("gang_size", "there are only " + jobs.size() + " jobs");
        }
        for (Macros.Definition definition : macros.definitions()) {
            boolean late = definition.line().source().equals(lastQueue.source())
                    && definition.line().number() > lastQueue.number();
            boolean unread = !macros.isUsed(Macros.keyOf(definition.name()))
                    || UnsupportedCommands.isIgnoredAttribute(definition.name());
            if (late
                    || (unread
                            && !UnsupportedCommands.isDefault(
                                    definition.name(), definition.line().text()))) {
                diagnostics.warn(
                        late
                                ? definition
                                        .line()
                                        .warning(definition.name()
                                                + " comes after the last queue statement, and has no effect")
                                : UnsupportedCommands.explainUnused(definition, settings.implemented));
            }
        }
        boolean numbered = Stream.of("cluster", "clusterid").anyMatch(macros::isUsed);
        return new ParsedJobs(
                ParsedJobs.sharingStreams(jobs),
                Math.min(gangSize, jobs.size()),
                caps,
                List.of(),
                null,
                numbered ? 1 : 0,
                List.copyOf(diagnostics.warnings),
                List.copyOf(diagnostics.faults),
                List.copyOf(diagnostics.directories));
    }

    private void read(Statements text, int depth) {
        Conditionals conditions = new Conditionals(macros);
        for (Statement line = text.next(); line != null; line = text.next()) {
            Statement here = line;
            Matcher assignment = ASSIGNMENT.matcher(line.text());
            Matcher keyword = KEYWORD.matcher(line.text());
            if (assignment.matches() && !assignment.group(1).equalsIgnoreCase("queue")) {
                String value =
                        assignment.group(2).isEmpty() ? assignment.group(3) : text.upTo("@" + assignment.group(3));
                if (value == null) {
                    throw line.error("no line ends this value with @" + assignment.group(3));
                }
                if (conditions.isActive()) {
                    at(line, () -> assign(assignment.group(1), here.with(value)));
                }
            } else if (keyword.matches() && keyword.group(1).equalsIgnoreCase("queue")) {
                List<String> listed = QueueStatement.opensList(keyword.group(2)) ? listAfter(line, text) : List.of();
                if (conditions.isActive()) {
                    read(
                            new Statements(
                                    "the command line",
                                    file.appended.stream()
                                            .filter(extra -> !KEYWORD.matcher(extra.strip())
                                                    .matches())
                                            .toList(),
                                    0),
                            depth);
                    queue(
                            line,
                            at(
                                    line,
                                    () -> QueueStatement.parse(
                                                    macros.expand(keyword.group(2))
                                                            .strip(),
                                                    listed,
                                                    sources,
                                                    submitter.directory())
                                            .forEachRowOf(file.table)));
                }
            } else if (keyword.matches()) {
                at(line, () -> {
                    conditions.take(Macros.keyOf(keyword.group(1)), keyword.group(2), here);
                    return conditions;
                });
            } else if (conditions.isActive()) {
                directive(line, depth);
            }
        }
        conditions.requireClosed();
    }

    private Statement assign(String name, Statement value) {
        String full = name.startsWith("+") ? "MY." + name.substring(1) : name;
        UnsupportedCommands.refuseIfNeeded(full, value.text());
        macros.define(full, value);
        return value;
    }

    private void directive(Statement line, int depth) {
        Matcher directive = DIRECTIVE.matcher(line.text());
        if (!directive.matches()) {
            throw line.error(Field.quote(line.text()) + " is not NAME = VALUE, nor a queue, if or include statement");
        }
        String subject = at(line, () -> macros.expand(directive.group(4)).strip());
        if (directive.group(1).equalsIgnoreCase("error")) {
            throw line.error(subject);
        } else if (directive.group(1).equalsIgnoreCase("warning")) {
            diagnostics.warn(line.warning(subject));
        } else if (depth == MOST_INCLUDE_DEPTH) {
            throw line.error(
                    "includes are nested more than " + MOST_INCLUDE_DEPTH + " deep; does a file include itself?");
        } else if (directive.group(3) != null || subject.endsWith("|")) {
            read(
                    new Statements(subject, at(line, () -> sources.command(subject.replaceFirst("\\|$", ""))), 0),
                    depth + 1);
        } else if (directive.group(2) == null
                || Files.exists(submitter.directory().resolve(subject))) {
            read(new Statements(subject, at(line, () -> sources.file(subject)), 0), depth + 1);
        }
    }

    private static List<String> listAfter(Statement opening, Statements text) {
        List<String> items = new ArrayList<>();
        for (Statement line = text.next(); line != null; line = text.next()) {
            if (line.text().startsWith(")")) {
                return items;
            }
            items.add(line.text());
        }
        throw opening.error("this list is not closed by a ) at the end of this line or the start of a later one");
    }

    /** What is odd about an item is the likely cause of a fault in its job. */
    private JobSpec jobFor(QueueStatement.Row row, @Nullable String oddity) {
        try {
            return jobFor(row);
        } catch (InputException fault) {
            throw oddity == null || row.text().isEmpty()
                    ? fault
                    : new InputException(
                            fault.getMessage() + " (the item " + Field.quote(row.text()) + " " + oddity + ")");
        }
    }

    private void queue(Statement line, QueueStatement statement) {
        lastQueue = line;
        reader.startQueue(line);
        int machines = reader.machineCount();
        if (jobs.size() + (double) statement.count() * statement.rows().size() * Math.max(1, machines)
                > Submission.MOST_JOBS) {
            throw line.error("a submission may have at most " + Submission.MOST_JOBS + " jobs");
        }
        at(line, () -> {
            reader.allowFor((long) statement.count() * statement.rows().size() * Math.max(1, machines));
            return line;
        });
        macros.unsettle();
        // A pattern may match what an earlier job has yet to make.
        sources.incomplete |= sources.early && statement.rows().isEmpty();
        for (QueueStatement.Row row : statement.rows()) {
            List<String> values = statement.valuesOf(row);
            String oddity = statement.oddityOf(row, values);
            if (oddity != null && !row.text().isEmpty()) {
                diagnostics.warnOnce(() -> line.warning("the item " + Field.quote(row.text()) + " " + oddity), oddity);
            }
            for (int place = 0; place < statement.variables().size(); place++) {
                macros.live.put(statement.variables().get(place), place < values.size() ? values.get(place) : "");
            }
            setLive(row.index(), "row", "itemindex");
            for (int step = 0; step < statement.count(); step++) {
                setLive(step, "step");
                for (int node = 0; node < Math.max(1, machines); node++) {
                    setLive(jobs.size(), "process", "procid");
                    macros.live.put("jobid", "$(ClusterId).$(ProcId)");
                    macros.live.put("node", machines == 0 ? "" : Integer.toString(node));
                    add(jobFor(row, oddity), line);
                }
            }
        }
        gangSize = Math.max(gangSize, reader.gangSize());
        caps = caps.overriddenBy(reader.caps());
        macros.live.clear();
        macros.unsettle();
    }

    private JobSpec jobFor(QueueStatement.Row row) {
        try {
            return reader.read(jobs.size());
        } catch (InputException bad) {
            throw row.text().isEmpty()
                    ? bad
                    : new InputException(bad.getMessage() + " (for the item " + Field.quote(row.text()) + ")");
        }
    }

    private void setLive(int number, String... names) {
        for (String name : names) {
            macros.live.put(name, Integer.toString(number));
        }
    }

    /** It shares the parts in which it agrees with the first job, and the rest count against the limit. */
    private void add(JobSpec job, Statement line) {
        JobSpec first = jobs.isEmpty() ? job : jobs.get(0);
        JobSpec.Changes changes = job.changesFrom(first);
        characters += changes.equals(JobSpec.Changes.NONE)
                ? 0
                : PoolJson.write(changes).length();
        if (characters > Submission.LARGEST_BYTES) {
            throw line.error("the jobs take more than " + (Submission.LARGEST_BYTES >> 20)
                    + " MiB to describe; submit them in parts");
        }

        jobs.add(first.with(changes));
    }

    private static <T> T at(Statement line, Supplier<T> step) {
        try {
            return step.get();
        } catch (InputException | ClassAdException | InvalidPathException bad) {
            throw line.error(String.valueOf(bad.getMessage()));
        }
    }
}
