package dev.dunlin.engine.ledger;

/** One job's tasks of one duration in a {@link Line}, in order of arrival. They are wholly interchangeable. */
public final class Strand {
    record Key(int job, int shape, int priority, int marks, long duration) {}

    final Key key;
    final int number;
    Line line;
    int open;

    Strand(Key key, int number, Line line) {
        this.key = key;
        this.number = number;
        this.line = line;
    }

    public int number() {
        return number;
    }

    public int job() {
        return key.job();
    }

    public long duration() {
        return key.duration();
    }

    public Line line() {
        return line;
    }

    /** See {@link Line#open}. */
    public int open() {
        return open;
    }
}
