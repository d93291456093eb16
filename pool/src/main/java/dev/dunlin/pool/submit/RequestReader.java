package dev.dunlin.pool.submit;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what a job asks for, and the expressions that choose its machine. */
final class RequestReader {
    private static final Pattern SIZE = Pattern.compile(
            "(\\d{1,18}(?:\\.\\d{0,18})?|\\.\\d{1,18})\\s*+(?:([KMGT])I?B?)?", Pattern.CASE_INSENSITIVE);
    /** The attributes that change from one attempt to the next. */
    private static final Set<String> HISTORY = Set.of(
            "memoryusage",
            "residentsetsize",
            "numjobstarts",
            "numshadowstarts",
            "jobruncount",
            "numjobcompletions",
            "exitcode",
            "exitsignal",
            "exitbysignal",
            "numholds",
            "holdreasoncode",
            "lastholdreasoncode",
            "lastholdreasonsubcode",
            "remotewallclocktime");

    private static final long MOST_ATTRIBUTE_VALUES = 5_000_000;
    private static final Map<String, String> GROWING = Map.of(
            "request_cpus requestcpus",
            "RequestCpus",
            "request_disk requestdisk",
            "RequestDisk",
            "request_gpus requestgpus",
            "RequestGPUs");
    private static final int KIB = 10;
    private static final int MIB = 20;
    private static final long AUTO = -2;

    private final Macros macros;
    private final JobSettings settings;
    private List<String> attributeNames = List.of();
    private long attributeValues;

    RequestReader(Macros macros, JobSettings settings) {
        this.macros = macros;
        this.settings = settings;
    }

    void startQueue() {
        attributeNames = macros.definitions().stream()
                .map(Macros.Definition::name)
                .filter(name ->
                        Macros.keyOf(name).startsWith("my.") && !AttributeCommands.isBuiltIn(Macros.keyOf(name)))
                .toList();
        if (attributeNames.size() > Submission.MOST_ATTRIBUTES) {
            throw settings.lineOf(attributeNames.get(Submission.MOST_ATTRIBUTES))
                    .error("a job may have at most " + Submission.MOST_ATTRIBUTES + " attributes");
        }
    }

    /** @throws InputException if so many more jobs would have too many between them */
    void allowFor(long jobs) {
        attributeValues += jobs * attributeNames.size();
        if (attributeValues > MOST_ATTRIBUTE_VALUES) {
            throw new InputException("the jobs of a submission may have at most " + MOST_ATTRIBUTE_VALUES
                    + " attributes between them; submit them in parts");
        }
    }

    Map<String, String> attributes() {
        Map<String, String> attributes = new LinkedHashMap<>();
        for (String name : attributeNames) {
            attributes.put(
                    name.substring("my.".length()),
                    Objects.requireNonNullElse(settings.get(name, JobSettings::expression), "undefined"));
        }
        return attributes;
    }

    /** An expression sees the job as it is before it has run, with the requests that have been read so far. */
    JobSpec.Request request(Map<String, String> attributes, int index) {
        long[] amounts = {1000, -1, -1, 0};
        @Nullable String[] memoryExpression = {null};
        Supplier<JobSpec.Request> soFar = () -> new JobSpec.Request(
                amounts[0],
                amounts[1] < 0 ? null : amounts[1],
                amounts[2] < 0 ? null : amounts[2],
                (int) amounts[3],
                amounts[1] == AUTO,
                memoryExpression[0]);
        Supplier<ClassAd> ad = () -> {
            ClassAd job = new ClassAd()
                    .put("DiskUsage", 1)
                    .put("ImageSize", 1)
                    .put("NumJobStarts", 0)
                    .put("NumShadowStarts", 0)
                    .put("JobRunCount", 0)
                    .put("NumJobCompletions", 0)
                    .put("NumHolds", 0)
                    .put("RemoteWallClockTime", 0)
                    .put("JobStatus", 1)
                    .put("ClusterId", 1)
                    .put("ProcId", index);
            attributes.forEach((name, source) -> job.put(name, Expression.parse(source)));
            return JobAd.putRequest(job, soFar.get());
        };
        long millicores = amount("request_cpus requestcpus", text -> number(text, 1000, ad), 1000);
        // As in HTCondor, a job that asks for no core gets one.
        amounts[0] = millicores == 0 ? 1000 : millicores;
        amounts[3] = Math.min(Integer.MAX_VALUE, amount("request_gpus requestgpus", text -> number(text, 1, ad), 0));
        amounts[1] = amount(
                "request_memory requestmemory", text -> text.equalsIgnoreCase("auto") ? AUTO : size(text, MIB, ad), -1);
        memoryExpression[0] =
                amounts[1] < 0 ? null : settings.getAfresh("request_memory requestmemory", RequestReader::varying);
        amounts[2] = amount("request_disk requestdisk", text -> size(text, KIB, ad), -1);
        return soFar.get();
    }

    JobSpec.Matching matching(Map<String, String> attributes, boolean hasGpus) {
        List<String> devices = new ArrayList<>();
        if (hasGpus) {
            String own = settings.get("require_gpus requiregpus", JobSettings::expression);
            Stream.of(
                            settings.get(
                                    "gpus_minimum_capability", text -> "Capability >= " + JobSettings.expression(text)),
                            settings.get(
                                    "gpus_maximum_capability", text -> "Capability <= " + JobSettings.expression(text)),
                            settings.get(
                                    "gpus_minimum_memory",
                                    text -> "GlobalMemoryMb >= " + size(text, MIB, ClassAd::new)))
                    .filter(Objects::nonNull)
                    .forEach(devices::add);
            if (own != null) {
                devices.add(0, devices.isEmpty() ? own : "(" + own + ")");
            }
        }
        return new JobSpec.Matching(
                attributes.isEmpty() ? Map.of() : attributes,
                settings.get("requirements", JobSettings::expression),
                settings.get("rank preferences", JobSettings::expression),
                devices.isEmpty() ? null : String.join(" && ", devices));
    }

    /** The expression, if it may give another amount for a later attempt. */
    private static @Nullable String varying(String text) {
        if (SIZE.matcher(text).matches()) {
            return null;
        }
        Expression expression = Expression.parse(text);
        // Before a job has run, HTCondor too knows only the size of its files.
        if (!expression.names().contains("diskusage")) {
            JobPolicyReader.refuseUnknownAttributes(expression);
        }

        return Collections.disjoint(expression.names(), HISTORY) ? null : expression.source();
    }

    /** By attribute, the expressions other than that for memory which may give more for a later attempt. */
    Map<String, String> growth() {
        Map<String, String> growth = new TreeMap<>();
        GROWING.forEach((names, attribute) ->
                growth.computeIfAbsent(attribute, unused -> settings.getAfresh(names, RequestReader::varying)));
        return growth;
    }

    /** A size, or an expression of the RequestMemory that is given. */
    static long mebibytes(String text, long present) {
        return size(text, MIB, () -> new ClassAd().put("RequestMemory", present));
    }

    private long amount(String names, Function<String, Long> parser, long otherwise) {
        Long amount =
                settings.getAfresh(names, text -> text.equalsIgnoreCase("undefined") ? otherwise : parser.apply(text));
        return amount == null ? otherwise : amount;
    }

    /** @param unitShift the power of two that a bare number counts */
    private static long size(String text, int unitShift, Supplier<ClassAd> job) {
        Matcher size = SIZE.matcher(text);
        if (size.matches()) {
            int shift = size.group(2) == null
                    ? unitShift
                    : 10 * (1 + "KMGT".indexOf(size.group(2).toUpperCase(Locale.ROOT)));
            return within(
                    Math.scalb(Double.parseDouble(size.group(1)), shift - unitShift), 1L << (50 - unitShift), text);
        }
        if (text.matches("[\\d.,]+\\s*[A-Za-z]+")) {
            throw new InputException(Field.quote(text)
                    + " is not a size; write it like 512M or 1.5 GB, where each unit is 1024 of the one below");
        }
        return within(valueOf(text, job), 1L << (50 - unitShift), text);
    }

    private static long number(String text, int parts, Supplier<ClassAd> job) {
        return within(
                BigDecimal.valueOf(valueOf(text, job))
                        .multiply(BigDecimal.valueOf(parts))
                        .doubleValue(),
                1L << 40,
                text);
    }

    private static double valueOf(String text, Supplier<ClassAd> job) {
        Value value = text.matches("\\d{1,18}")
                ? new Value.Int(Long.parseLong(text))
                : Expression.parse(text).evaluate(job.get());
        if (!value.isNumeric() || !Double.isFinite(value.toDouble())) {
            throw new InputException(Field.quote(text)
                    + " is not a number, nor an expression that gives one before the job has a machine");
        }
        return value.toDouble();
    }

    private static long within(double amount, long most, String text) {
        if (amount < 0 || amount > most) {
            throw new InputException(Field.quote(text) + (amount < 0 ? " is negative" : " is too large"));
        }
        return (long) Math.ceil(amount);
    }
}
