package dev.dunlin.pool.jobs;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What must happen to other jobs before a job starts. It is written {@code 12} for success, or like {@code end:12}. */
public record Prerequisite(Kind kind, JobId id) {
    /** How the reason begins of a job that keeps waiting for what can no longer happen. */
    public static final String NEVER = "it will never start, because ";

    /** What is waited for. */
    public enum Kind {
        /** All have succeeded. */
        SUCCESS,
        /** All have ended, in any way. */
        END,
        /** All have ended, and one has not succeeded. */
        FAILURE,
        /** All have started or ended. */
        START,
        /** The job with the same index has succeeded. */
        EACH
    }

    public static Prerequisite success(JobId id) {
        return new Prerequisite(Kind.SUCCESS, id);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Prerequisite parse(String text) {
        for (Kind kind : Kind.values()) {
            String prefix = kind.name().toLowerCase(Locale.ROOT) + ":";
            if (text.startsWith(prefix)) {
                return new Prerequisite(kind, JobId.parse(text.substring(prefix.length())));
            }
        }
        return success(JobId.parse(text));
    }

    /** As it applies to one job. */
    Prerequisite forIndex(int index) {
        return kind == Kind.EACH ? success(new JobId(id.submission(), index)) : this;
    }

    /** Why a job waits until it is met. */
    public String inWords() {
        return switch (kind) {
            case SUCCESS, END, EACH -> "it comes after " + id;
            case FAILURE -> "it runs only if " + id + " fails";
            case START -> "it waits for " + id + " to start";
        };
    }

    @JsonValue
    @Override
    public String toString() {
        return (kind == Kind.SUCCESS ? "" : kind.name().toLowerCase(Locale.ROOT) + ":") + id;
    }
}
