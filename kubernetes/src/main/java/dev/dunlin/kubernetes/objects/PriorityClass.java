package dev.dunlin.kubernetes.objects;

import dev.dunlin.runtime.input.Field;

/** What a priority class gives the pods that name it. */
public record PriorityClass(int value, boolean globalDefault, boolean neverPreempts) {
    public static PriorityClass read(Field object) {
        return new PriorityClass(
                object.get("value").integerOr(0, Integer.MIN_VALUE, Integer.MAX_VALUE),
                object.get("globalDefault").isTrue(),
                neverPreempts(object));
    }

    /** Reads the {@code preemptionPolicy} of a class or of a pod's spec. */
    static boolean neverPreempts(Field owner) {
        return owner.get("preemptionPolicy")
                .oneOf("PreemptLowerPriority", "Never")
                .equals("Never");
    }
}
