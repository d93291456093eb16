package dev.dunlin.kubernetes.objects;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The objects that bear on scheduling, in the order in which they were read. Namespaced ones go by their ids. */
public final class Cluster {
    public final Map<String, NodeObject> nodes = new LinkedHashMap<>();
    public final Map<String, Pod> pods = new LinkedHashMap<>();
    public final List<Workload> workloads = new ArrayList<>();
    public final Map<String, Map<String, String>> namespaceLabels = new HashMap<>();
    public final Map<String, ResourceList> defaultRequests = new HashMap<>();
    public final Map<String, PriorityClass> priorityClasses = new TreeMap<>();
    public final List<DisruptionBudget> budgets = new ArrayList<>();
    public final Map<String, PodGroup> podGroups = new HashMap<>();
    public final Map<String, RuntimeClass> runtimeClasses = new HashMap<>();
    public final Map<String, Storage.Claim> claims = new HashMap<>();
    public final Map<String, Storage.Volume> volumes = new LinkedHashMap<>();
    public final Map<String, Storage.StorageClass> storageClasses = new TreeMap<>();
    public final Set<String> driversTrackingCapacity = new HashSet<>();
    public final List<Storage.Capacity> capacities = new ArrayList<>();
    public final Map<String, Map<String, Integer>> attachLimits = new HashMap<>();
    public final List<Storage.Attached> attached = new ArrayList<>();
}
