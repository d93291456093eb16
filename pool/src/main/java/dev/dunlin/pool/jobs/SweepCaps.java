package dev.dunlin.pool.jobs;

/**
 * Bounds on the jobs of one submission. Zero means none.
 *
 * @param running how many may run at once
 * @param queued HTCondor's {@code max_materialize}: the same, but a held job keeps its place
 * @param idle HTCondor's {@code max_idle}: how many may be ready to start, or held
 * @param failures after so many have failed, no more start
 */
public record SweepCaps(int running, int queued, int idle, int failures) {
    public static final SweepCaps NONE = new SweepCaps(0, 0, 0, 0);

    /** How the reason begins of a job that waits for a place among those that may run. */
    public static final String AT_ITS_CAP = "its submission may run only ";

    /** How many may run at once; zero for any number. */
    public int atOnce() {
        return running == 0 || queued == 0 ? running + queued : Math.min(running, queued);
    }

    /** With the other's bounds, where it has any. */
    public SweepCaps overriddenBy(SweepCaps other) {
        return new SweepCaps(
                other.running > 0 ? other.running : running,
                other.queued > 0 ? other.queued : queued,
                other.idle > 0 ? other.idle : idle,
                other.failures > 0 ? other.failures : failures);
    }
}
