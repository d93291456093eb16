package dev.dunlin.runtime.policy;

import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.Routing;
import dev.dunlin.engine.policy.Timing;
import dev.dunlin.runtime.input.Documents;
import dev.dunlin.runtime.input.Durations;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads a policy from YAML or JSON. A key that Dunlin would not act on is refused. */
public final class PolicyFile {
    private static final int MOST_LEVELS = 16;
    private static final Pattern LABEL = Pattern.compile("[^\\s,=]+");

    private PolicyFile() {}

    /**
     * The file's policy.
     *
     * @throws InputException with the file, line and cause
     */
    public static Policy read(Path file) {
        return readWhole(file).engine();
    }

    /** Reads a policy with the parts that only a host acts on. */
    public static HostPolicy readWhole(Path file) {
        if (file.toString().toLowerCase(Locale.ROOT).endsWith(".xml")) {
            throw new InputException(file + ": a policy is YAML or JSON; 'dunlin import " + file
                    + " > policy.yaml' makes one from Hadoop's file");
        }
        return onlyOf(Documents.read(file), file.toString());
    }

    /** Reads the engine's part of a policy from a stream. */
    public static Policy read(InputStream bytes, String source) {
        return readWhole(bytes, source).engine();
    }

    /** Reads a policy from a stream, with the parts that only a host acts on. */
    public static HostPolicy readWhole(InputStream bytes, String source) {
        List<Field> documents = new ArrayList<>();
        Documents.read(bytes, source, item -> false, documents::add);
        return onlyOf(documents, source);
    }

    private static HostPolicy onlyOf(List<Field> documents, String source) {
        if (documents.isEmpty()) {
            // A rewrite that is under way or has failed leaves a file empty, which must not lift every limit.
            throw new InputException(source + ": the file is empty; for the default policy, write version: 1");
        }
        if (documents.size() > 1) {
            throw documents.get(1).error("a policy file holds one document, and this is a second");
        }
        Field file = documents.get(0);
        ResourceNames resources = new ResourceNames(file.get(ResourceNames.CUSTOM));
        QueueReader queues = new QueueReader(!file.get("partitionLabel").text().isBlank(), resources);
        return new HostPolicy(
                policy(file, queues),
                OptionalSections.sizing(file.get("rightSizing")),
                ExtenderReader.read(file.get("extenders"), resources),
                queues.yarn(),
                PoolPolicy.read(file.get("pool")));
    }

    private static Policy policy(Field policy, QueueReader queues) {
        Field version = policy.get("version");
        if (!version.textOr("1").strip().equals("1")) {
            throw version.error("this Dunlin reads version 1, not " + Field.quote(version.text()));
        }
        policy.allowOnly(PolicyKeys.POLICY);
        String partitionLabel = policy.get("partitionLabel").text().strip();

        Queue root = queues.root(policy);
        GuaranteeCheck.check(policy, root);
        return new Policy(
                Objects.requireNonNullElse(QueueReader.style(policy.get("placement")), Policy.DEFAULT.placement()),
                partitions(partitionLabel, queues.partitionsOf(policy)),
                isOnUnlessFalse(policy.get("preemption")),
                backfill(policy.get("backfill")),
                timing(policy),
                new Routing(
                        RuleReader.read(policy.get("rules")),
                        isOnUnlessFalse(policy.get("createQueues")),
                        isOnUnlessFalse(policy.get("confineOwners")),
                        RuleReader.names(policy, "systemNamespaces"),
                        !isOnUnlessFalse(policy.get("shortNames"))),
                root,
                OptionalSections.metering(policy.get("usage")),
                OptionalSections.plugins(policy.get("plugins")),
                levels(policy.get("topology")),
                policy.get("consolidation").isTrue());
    }

    private static List<String> levels(Field topology) {
        List<String> levels = new ArrayList<>();
        for (Field level : topology.items()) {
            String label = level.text().strip();
            if (!LABEL.matcher(label).matches()) {
                throw level.error(Field.quote(label) + " is not a node label; write a list such as [block, rack]");
            }
            if (levels.contains(label)) {
                throw level.error(Field.quote(label) + " is listed twice");
            }
            if (levels.size() == MOST_LEVELS) {
                throw level.error("there are more levels than the limit of " + MOST_LEVELS);
            }
            levels.add(label);
        }
        return levels;
    }

    private static Partitions partitions(String label, Field partitions) {
        Map<String, Partitions.Access> access = new HashMap<>();
        Map<String, Policy.Style> styles = new HashMap<>();
        for (String name : partitions.keys()) {
            partitions.get(name).allowOnly(PolicyKeys.PARTITION);
            access.put(
                    name,
                    switch (partitions.get(name).get("access").oneOf("open", "lend", "exclusive")) {
                        case "lend" -> Partitions.Access.LEND;
                        case "exclusive" -> Partitions.Access.EXCLUSIVE;
                        default -> Partitions.Access.OPEN;
                    });
            styles.computeIfAbsent(
                    name, unused -> QueueReader.style(partitions.get(name).get("placement")));
        }
        return new Partitions(label, access, styles);
    }

    private static Policy.Backfill backfill(Field field) {
        return switch (field.text().strip().toLowerCase(Locale.ROOT)) {
            case "none", "false", "no", "off" -> Policy.Backfill.NONE;
            case "head", "easy", "true", "yes", "on", "" -> Policy.Backfill.HEAD;
            case "conservative" -> Policy.Backfill.CONSERVATIVE;
            default -> throw field.error(Field.quote(field.text()) + " is not one of none, head, conservative");
        };
    }

    private static Timing timing(Field policy) {
        Optional<Duration> halfLife = span(policy.get("halfLife"));
        if (halfLife.filter(Duration::isZero).isPresent()) {
            throw policy.get("halfLife").error("must be above 0; leave it out to count only present use");
        }
        Optional<Duration> grace = span(policy.get("gracePeriod"));
        Duration maxGrace = span(policy.get("maxGracePeriod")).orElse(null);
        if (maxGrace != null
                && grace.filter(usual -> usual.compareTo(maxGrace) > 0).isPresent()) {
            throw policy.get("maxGracePeriod").error("is shorter than gracePeriod");
        }
        return new Timing(
                grace.orElse(Timing.DEFAULT.gracePeriod()),
                span(policy.get("reserveAfter")).orElse(null),
                span(policy.get("lostAfter")).orElse(Timing.DEFAULT.lostAfter()),
                halfLife.orElse(null),
                maxGrace);
    }

    private static Optional<Duration> span(Field field) {
        return field.isPresent() ? Optional.of(Durations.read(field)) : Optional.empty();
    }

    private static boolean isOnUnlessFalse(Field field) {
        return !field.isPresent() || field.isTrue();
    }
}
