package dev.dunlin.kubernetes.objects;

import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.engine.constraints.Toleration;
import dev.dunlin.runtime.input.Field;
import java.util.List;

/** What a runtime class adds to the pods that name it. */
public record RuntimeClass(ResourceList overhead, Selector nodes, List<Toleration> tolerations) {
    public static final RuntimeClass NONE = new RuntimeClass(ResourceList.EMPTY, Selector.EVERYTHING, List.of());

    public static RuntimeClass read(Field object) {
        Field tolerations = object.get("scheduling").get("tolerations");
        return new RuntimeClass(
                ResourceList.readRequests(object.get("overhead").get("podFixed")),
                Selectors.equalTo(object.get("scheduling").get("nodeSelector")),
                Taints.tolerations(tolerations, feature -> {
                    throw tolerations.error(feature + " is not supported");
                }));
    }
}
