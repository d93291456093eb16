package dev.dunlin.pool.jobs;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;

/** A job, such as 12.0, or with {@link #WHOLE} as its index every job of a submission. */
public record JobId(long submission, int index) implements Comparable<JobId> {
    public static final int WHOLE = -1;

    public static JobId whole(long submission) {
        return new JobId(submission, WHOLE);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static JobId parse(String text) {
        int dot = text.indexOf('.');
        try {
            return dot < 0
                    ? whole(number(text, Long.MAX_VALUE))
                    : new JobId(number(text.substring(0, dot), Long.MAX_VALUE), (int)
                            number(text.substring(dot + 1), Integer.MAX_VALUE));
        } catch (NumberFormatException malformed) {
            throw new InputException(
                    Field.quote(text) + " is not an id; write 12.0 for a job or 12 for a whole submission");
        }
    }

    private static long number(String digits, long most) {
        long number = Long.parseUnsignedLong(digits);
        if (number < 0 || number > most) {
            throw new NumberFormatException();
        }
        return number;
    }

    /** The first job that it stands for. */
    public JobId first() {
        return index == WHOLE ? new JobId(submission, 0) : this;
    }

    /** No job that it stands for is later. */
    public JobId last() {
        return index == WHOLE ? new JobId(submission, Integer.MAX_VALUE) : this;
    }

    public boolean covers(JobId job) {
        return submission == job.submission && (index == WHOLE || index == job.index);
    }

    @Override
    public int compareTo(JobId other) {
        return submission == other.submission
                ? Integer.compare(index, other.index)
                : Long.compare(submission, other.submission);
    }

    @JsonValue
    @Override
    public String toString() {
        return index == WHOLE ? Long.toString(submission) : submission + "." + index;
    }
}
