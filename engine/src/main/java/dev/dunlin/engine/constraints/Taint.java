package dev.dunlin.engine.constraints;

/** A mark on a node that keeps away the tasks that do not tolerate it. */
public record Taint(String key, String value, Effect effect) {
    /** The taint of a node that an operator has closed to new work. */
    public static final Taint CORDON = new Taint("<cordoned>", "", Effect.NO_SCHEDULE);

    /** What happens to a task that does not tolerate the taint. */
    public enum Effect {
        NO_SCHEDULE,
        /** The node is used only when no other will do. */
        PREFER_NO_SCHEDULE,
        /** Like {@link #NO_SCHEDULE}; stopping what already runs there is left to the host. */
        NO_EXECUTE
    }

    @Override
    public String toString() {
        return value.isEmpty() ? key : key + "=" + value;
    }
}
