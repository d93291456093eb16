package dev.dunlin.engine.ledger;

/** One job's tasks of one duration in a {@link PendingClass}, in order of arrival. They are wholly interchangeable. */
public final class PendingJobTasks {
    record Key(int job, int shape, int priority, int marks, long duration) {}

    final Key key;
    final int number;
    PendingClass pendingClass;
    int open;

    PendingJobTasks(Key key, int number, PendingClass pendingClass) {
        this.key = key;
        this.number = number;
        this.pendingClass = pendingClass;
    }

    public int number() {
        return number;
    }

    public int job() {
        return key.job();
    }

    public int shape() {
        return key.shape();
    }

    public long duration() {
        return key.duration();
    }

    public PendingClass pendingClass() {
        return pendingClass;
    }

    /** How many of its tasks this round has neither placed nor reserved room for. */
    public int open() {
        return open;
    }
}
