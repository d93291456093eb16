package dev.dunlin.pool.jobs;

import java.util.Locale;

/** Where a job is in its life. */
public enum JobState {
    WAITING(1),
    RUNNING(2),
    HELD(5),
    SUCCEEDED(4),
    FAILED(4),
    REMOVED(3);

    /** HTCondor's JobStatus. */
    final int code;

    JobState(int code) {
        this.code = code;
    }

    public static JobState of(String word) {
        return valueOf(word.toUpperCase(Locale.ROOT));
    }

    public boolean isFinal() {
        return this == SUCCEEDED || this == FAILED || this == REMOVED;
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
