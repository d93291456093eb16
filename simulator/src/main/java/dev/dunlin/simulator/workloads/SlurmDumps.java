package dev.dunlin.simulator.workloads;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.runtime.input.Field;
import java.io.IOException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the jobs that {@code sacct --parsable2} prints, and the nodes that {@code sinfo --Node} does. */
final class SlurmDumps {
    static final String GPU = FillWorkload.GPU;
    /** A comment in a Standard Workload Format log begins with a semicolon. */
    static final Pattern HEADER = Pattern.compile("(?i)(?!\\s*;).*\\b(JobID|JobIDRaw|NODELIST)\\b.*");

    private static final String SACCT = "sacct --allusers --allocations --duplicates --parsable2"
            + " --format JobID,User,Account,Partition,Submit,Eligible,Start,End,Timelimit,AllocTRES";
    static final String SINFO = "sinfo --Node --format '%N|%P|%c|%m|%G'";
    private static final long UNKNOWN = -1;
    private static final long LARGEST = 1L << 50;
    private static final Pattern AMOUNT = Pattern.compile("(?i)(\\d{1,15}(?:\\.\\d{1,9})?)([KMGTP]?)");
    private static final Pattern SPAN = Pattern.compile("(?:(\\d{1,5})-)?(?:(\\d{1,6}):)?(\\d{1,2}):(\\d{1,2})");
    private static final Pattern GRES_OF_GPUS =
            Pattern.compile("(?:^|,)(?:gres/)?gpu:(?:[^:,(]+:)?(\\d{1,6})(?=$|[,(])");

    /** By id and start. Dumps of neighbouring periods both list the jobs that span them. */
    private final Map<List<Object>, RecordedSlurmJob> jobs = new LinkedHashMap<>();

    private final Map<String, Node> nodes = new LinkedHashMap<>();
    private final Map<String, Set<String>> leftOut = new HashMap<>();
    private final Map<Owner, Owner> owners = new HashMap<>();
    private int files;

    /** The label of the nodes in a partition. A node may be in several. */
    static String labelOf(String partition) {
        return "partition " + partition;
    }

    int files() {
        return files;
    }

    Collection<RecordedSlurmJob> jobs() {
        return jobs.values();
    }

    List<Node> nodes() {
        return List.copyOf(nodes.values());
    }

    Map<String, Integer> leftOut() {
        return leftOut.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, cause -> cause.getValue().size()));
    }

    void read(CsvRows rows) throws IOException {
        files++;
        if (rows.has("NODELIST") && !rows.has("JobID") && !rows.has("JobIDRaw")) {
            readNodes(rows);
        } else {
            readJobs(rows);
        }
    }

    private void readJobs(CsvRows rows) throws IOException {
        String id = rows.has("JobID") ? "JobID" : "JobIDRaw";
        if (!rows.has(id)) {
            throw rows.error("this is a table for people, which cuts values short; dump jobs with: " + SACCT
                    + "; and nodes with: " + SINFO);
        }
        for (List<String> names : List.of(
                List.of("Submit", "Eligible"),
                List.of("Start"),
                List.of("End", "Elapsed", "ElapsedRaw"),
                List.of("AllocTRES", "ReqTRES", "AllocCPUS", "NCPUS", "ReqCPUS"))) {
            if (names.stream().noneMatch(rows::has)) {
                throw rows.error("the header has no column " + names.get(0) + "; dump it with: " + SACCT);
            }
        }
        while (rows.next()) {
            // A step, such as 12.batch, is a part of its job. A header comes again where dumps were joined.
            if (!rows.text(id).contains(".") && !rows.text(id).equalsIgnoreCase(id)) {
                readJob(rows, rows.text(id));
            }
        }
    }

    private void readNodes(CsvRows rows) throws IOException {
        if (!rows.has("CPUS") || !rows.has("MEMORY")) {
            throw rows.error("a list of Slurm's nodes needs NODELIST, CPUS and MEMORY; dump it with: " + SINFO);
        }
        while (rows.next()) {
            String name = rows.text("NODELIST");
            if (name.isEmpty() || name.contains("[") || name.contains(",")) {
                throw rows.error(Field.quote(name) + " is not one node; dump them with: " + SINFO);
            }
            Resources capacity = Resources.of(
                            1000L * rows.whole("CPUS", TraceLimits.CORES),
                            (long) rows.whole("MEMORY", Integer.MAX_VALUE) << 20)
                    .with(GPU, gpusIn(rows.text("GRES")));
            Node node = nodes.getOrDefault(name, Node.of(name, capacity));
            // The default partition has a star.
            String partition = rows.text("PARTITION").replaceFirst("\\*$", "");
            nodes.put(name, partition.isEmpty() ? node : node.withLabel(labelOf(partition), ""));
            Footprint.checkJobs(2L * nodes.size());
        }
    }

    private void readJob(CsvRows rows, String id) {
        long submitted = Math.max(timeOf(rows, "Submit"), timeOf(rows, "Eligible"));
        long start = timeOf(rows, "Start");
        long end = endOf(rows, start);
        Map<String, String> tres = tresOf(rows);
        int nodeCount = (int) Math.min(
                TraceLimits.CORES,
                Math.max(
                        1,
                        amountOf(
                                rows,
                                tres.getOrDefault("node", firstOf(rows, "NNodes", "AllocNodes", "ReqNodes")),
                                1)));
        long cores = amountOf(rows, tres.getOrDefault("cpu", firstOf(rows, "AllocCPUS", "NCPUS", "ReqCPUS")), 1);
        boolean allocated = !rows.has("AllocTRES") || !rows.text("AllocTRES").isEmpty();
        if (start == UNKNOWN
                || cores == 0
                || !allocated
                || rows.text("NodeList").equals("None assigned")) {
            leftOut.computeIfAbsent("never started, so its run time is unknown", cause -> new HashSet<>())
                    .add(id);
        } else if (submitted == UNKNOWN || end < start) {
            leftOut.computeIfAbsent("times unknown or out of order", cause -> new HashSet<>())
                    .add(id);
        } else {
            String account = rows.text("Account");
            Owner owner = new Owner(
                    rows.text("User").isEmpty() ? "unknown" : rows.text("User"),
                    account.isEmpty() ? List.of() : List.of(account),
                    "");
            Resources total = Resources.of(1000 * cores, memoryOf(rows, tres, nodeCount, cores))
                    .with(GPU, gpusOf(rows, tres));
            RecordedSlurmJob job = new RecordedSlurmJob(
                    id,
                    owners.computeIfAbsent(owner, same -> same),
                    rows.text("Partition").intern(),
                    total,
                    RecordedSlurmJob.evenly(total, nodeCount),
                    Math.min(submitted, start),
                    start,
                    end,
                    secondsOf(rows.text("Timelimit")));
            jobs.merge(List.of(id, start), job, (one, other) -> one.end() == RecordedSlurmJob.RUNNING ? other : one);
            Footprint.checkJobs(4L * jobs.size());
        }
    }

    private static long endOf(CsvRows rows, long start) {
        if (rows.has("End")) {
            long end = timeOf(rows, "End");
            return end == UNKNOWN ? RecordedSlurmJob.RUNNING : end;
        }
        long elapsed =
                rows.has("ElapsedRaw") ? rows.whole("ElapsedRaw", Integer.MAX_VALUE) : secondsOf(rows.text("Elapsed"));
        return elapsed == UNKNOWN ? UNKNOWN : start + elapsed;
    }

    /** sacct prints local time without a zone. Only differences count here, so any zone will do. */
    private static long timeOf(CsvRows rows, String column) {
        String text = rows.text(column).toUpperCase(Locale.ROOT);
        if (text.matches("|UNKNOWN|NONE")) {
            return UNKNOWN;
        }
        try {
            long time = text.matches("\\d{9,10}")
                    ? Long.parseLong(text)
                    : LocalDateTime.parse(text.replace(' ', 'T')).toEpochSecond(ZoneOffset.UTC);
            if (time >= 0 && time <= 2 * TraceLimits.TIME.toSeconds()) {
                return time;
            }
        } catch (DateTimeParseException malformed) {
            // Refused below.
        }
        throw rows.error(column + " is " + Field.quote(rows.text(column))
                + ", and not a time such as 2026-03-01T09:30:00; dump it with SLURM_TIME_FORMAT unset");
    }

    /** Such as 1-12:00:00 or 30:00. Anything else, such as UNLIMITED or Partition_Limit, states no time. */
    private static long secondsOf(String text) {
        Matcher span = SPAN.matcher(text);
        if (!span.matches()) {
            return UNKNOWN;
        }
        IntToLongFunction part = group -> span.group(group) == null ? 0 : Long.parseLong(span.group(group));
        return ((part.applyAsLong(1) * 24 + part.applyAsLong(2)) * 60 + part.applyAsLong(3)) * 60 + part.applyAsLong(4);
    }

    /** Such as cpu=8,gres/gpu=2,mem=32G,node=1. */
    private static Map<String, String> tresOf(CsvRows rows) {
        Map<String, String> tres = new HashMap<>();
        String text = firstOf(rows, "AllocTRES", "ReqTRES");
        for (String entry : text.isEmpty() ? new String[0] : text.split(",", -1)) {
            String[] sides = entry.split("=", 2);
            if (sides.length < 2) {
                throw rows.error(Field.quote(text) + " is not a list such as cpu=8,mem=32G,node=1");
            }
            tres.put(sides[0].strip().toLowerCase(Locale.ROOT), sides[1].strip());
        }
        return tres;
    }

    /** Slurm lists the GPUs of each model too, and only those if the cluster tracks no total. */
    private static long gpusOf(CsvRows rows, Map<String, String> tres) {
        if (tres.isEmpty()) {
            return gpusIn(firstOf(rows, "AllocGRES", "ReqGRES"));
        }
        return tres.containsKey("gres/gpu")
                ? amountOf(rows, tres.get("gres/gpu"), 1)
                : tres.entrySet().stream()
                        .filter(entry -> entry.getKey().startsWith("gres/gpu:"))
                        .mapToLong(entry -> amountOf(rows, entry.getValue(), 1))
                        .sum();
    }

    /** Such as gpu:a100:4(S:0-1),gpu:t4:2. */
    private static long gpusIn(String gres) {
        return GRES_OF_GPUS
                .matcher(gres)
                .results()
                .mapToLong(gpus -> Long.parseLong(gpus.group(1)))
                .sum();
    }

    /** Before Slurm 21.08, ReqMem ends in n if it is for each node and in c if it is for each core. */
    private static long memoryOf(CsvRows rows, Map<String, String> tres, int nodes, long cores) {
        String text = tres.getOrDefault("mem", rows.text("ReqMem"));
        long times = text.endsWith("n") ? nodes : text.endsWith("c") ? cores : 1;
        return Math.min(LARGEST, Amounts.product(times, amountOf(rows, text.replaceFirst("[nc?]$", ""), 1 << 20)));
    }

    /** @param plainUnit what a number without a suffix counts */
    private static long amountOf(CsvRows rows, String text, long plainUnit) {
        Matcher amount = AMOUNT.matcher(text.isEmpty() ? "0" : text);
        double value = !amount.matches()
                ? Double.NaN
                : Double.parseDouble(amount.group(1))
                        * (amount.group(2).isEmpty()
                                ? (double) plainUnit
                                : Math.pow(
                                        1024,
                                        1 + "KMGTP".indexOf(amount.group(2).toUpperCase(Locale.ROOT))));
        if (!(value <= (plainUnit == 1 ? Integer.MAX_VALUE : LARGEST))) {
            throw rows.error(Field.quote(text) + " is not an amount such as 8 or 32G, or is too large");
        }
        return (long) value;
    }

    private static String firstOf(CsvRows rows, String... columns) {
        return Stream.of(columns)
                .map(rows::text)
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("");
    }
}
