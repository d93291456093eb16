package dev.dunlin.runtime.policy;

import java.util.List;
import java.util.stream.Stream;

/** The keys that each part of a policy file may have. */
final class PolicyKeys {
    static final List<String> OWNERS = List.of("users", "groups", "namespaces");

    /** What the root, a listed queue and a template all take. */
    private static final List<String> ANY_QUEUE = plus(
            OWNERS,
            "order",
            "limit",
            "userLimit",
            "softUserLimit",
            "driverLimit",
            "userDriverLimit",
            "maxRunningJobs",
            "maxRunningJobsPerUser",
            "maxPriority",
            "stopBrokenGangsAfter",
            "preemptible",
            "yarn",
            "closed",
            "admins",
            "defaultPartition",
            "template");

    static final List<String> POLICY = plus(
            ANY_QUEUE,
            "version",
            "placement",
            "topology",
            "consolidation",
            "partitionLabel",
            "partitions",
            "preemption",
            "gracePeriod",
            "maxGracePeriod",
            "backfill",
            "reserveAfter",
            "lostAfter",
            "halfLife",
            "createQueues",
            "confineOwners",
            "shortNames",
            "systemNamespaces",
            ResourceNames.CUSTOM,
            "usage",
            "rightSizing",
            "extenders",
            "pool",
            "plugins",
            "rules",
            "queues");
    static final List<String> TEMPLATE = plus(ANY_QUEUE, "weight", "guarantee", "partitions", "placement");
    static final List<String> QUEUE = plus(TEMPLATE, "name", "queues");
    static final List<String> TERMS = List.of("weight", "guarantee", "limit");
    static final List<String> PARTITION = List.of("access", "placement");
    static final List<String> RULE = plus(OWNERS, "queue", "reject", "override", "create");
    static final List<String> YARN = List.of(
            "maxApplications",
            "maxAllocation",
            "maxLifetime",
            "defaultLifetime",
            "defaultPriority",
            "priorities",
            "labels",
            "emptyAcl",
            "parent");
    static final List<String> PRIORITY_ACL = List.of("users", "groups", "max", "default");

    static final List<String> EXTENDER = List.of(
            "urlPrefix",
            "filterVerb",
            "prioritizeVerb",
            "bindVerb",
            "preemptVerb",
            "weight",
            "enableHTTPS",
            "tlsConfig",
            "httpTimeout",
            "nodeCacheCapable",
            "managedResources",
            "ignorable");
    static final List<String> TLS =
            List.of("insecure", "serverName", "certFile", "keyFile", "caFile", "certData", "keyData", "caData");

    private PolicyKeys() {}

    private static List<String> plus(List<String> keys, String... more) {
        return Stream.concat(keys.stream(), Stream.of(more)).toList();
    }
}
