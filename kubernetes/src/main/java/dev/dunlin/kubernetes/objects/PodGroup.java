package dev.dunlin.kubernetes.objects;

import dev.dunlin.runtime.input.Field;
import java.util.function.Consumer;

/** The gang of scheduler-plugins, in the API group {@code scheduling.x-k8s.io}. */
public record PodGroup(int minimum) {
    public static PodGroup read(Field object, Consumer<String> unknownField) {
        Field spec = object.get("spec");
        KnownFields.OBJECT.check(object, unknownField);
        KnownFields.POD_GROUP_SPEC.check(spec, unknownField);
        // The field is optional, and a group without it holds no pod back.
        return new PodGroup(Math.max(1, spec.get("minMember").integerOr(0, 0, Integer.MAX_VALUE)));
    }
}
