package dev.dunlin.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;

/** Nodes that have no kubelet, and pods that never run. */
public final class Fakes {
    public static final String HOST = "kubernetes.io/hostname";
    public static final String ZONE = "topology.kubernetes.io/zone";
    public static final String GPU = "nvidia.com/gpu";

    private Fakes() {}

    public static ObjectNode node(String name, long millicores, long mebibytes) {
        String size = "{cpu: '%dm', memory: '%dMi', pods: '110'}".formatted(millicores, mebibytes);
        return (ObjectNode) Kube.json(
                "{apiVersion: 'v1', kind: 'Node', metadata: {name: '%s', labels: {'%s': '%s'}}, status: {capacity: %s, allocatable: %s}}"
                        .formatted(name, HOST, name, size, size));
    }

    /** It has no grace period, since only a kubelet can end one. */
    public static ObjectNode pod(String name, long millicores, long mebibytes) {
        return (ObjectNode) Kube.json("""
                {apiVersion: 'v1', kind: 'Pod', metadata: {name: '%s'},
                 spec: {schedulerName: 'dunlin', terminationGracePeriodSeconds: 0, containers: [
                   {name: 'main', image: 'idle', resources: {requests: {cpu: '%dm', memory: '%dMi'}}}]}}
                """.formatted(name, millicores, mebibytes));
    }

    /** Adds to an object, in the notation of {@link Kube#json}, and returns it. */
    public static ObjectNode with(ObjectNode object, String addition) {
        merge(object, Kube.json(addition));
        return object;
    }

    public static String nameOf(JsonNode object) {
        return object.at("/metadata/name").asText();
    }

    /** Empty while the pod has none. */
    public static String nodeOf(JsonNode pod) {
        return pod.at("/spec/nodeName").asText();
    }

    private static void merge(ObjectNode object, JsonNode addition) {
        for (Map.Entry<String, JsonNode> entry : addition.properties()) {
            if (object.get(entry.getKey()) instanceof ObjectNode inner
                    && entry.getValue().isObject()) {
                merge(inner, entry.getValue());
            } else {
                object.set(entry.getKey(), entry.getValue());
            }
        }
    }
}
