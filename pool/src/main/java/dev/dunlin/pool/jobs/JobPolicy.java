package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNull;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/** HTCondor's job policy: expressions among a job's attributes that hold, release, remove or repeat it. */
public enum JobPolicy {
    PERIODIC_HOLD("PeriodicHold"),
    PERIODIC_RELEASE("PeriodicRelease"),
    PERIODIC_REMOVE("PeriodicRemove"),
    ON_EXIT_HOLD("OnExitHold"),
    ON_EXIT_REMOVE("OnExitRemove");

    /** The attributes that only the pool which runs a job can keep up to date. */
    private static final Set<String> USE = Set.of("memoryusage", "residentsetsize", "imagesize", "remoteusercpu");

    private static final Duration FARTHEST_RELEASE = Duration.ofDays(400);

    private final String attribute;

    JobPolicy(String attribute) {
        this.attribute = attribute;
    }

    /** Whether the job has an expression that must be checked now and then. */
    public static boolean isPeriodic(PoolJob job) {
        return PERIODIC_HOLD.isSetFor(job) || PERIODIC_RELEASE.isSetFor(job) || PERIODIC_REMOVE.isSetFor(job);
    }

    /** Whether such an expression may read what the job uses while it runs. */
    public static boolean readsUse(PoolJob job) {
        return (PERIODIC_HOLD.isSetFor(job) || PERIODIC_REMOVE.isSetFor(job))
                && job.spec().matching().attrs().values().stream()
                        .anyMatch(source ->
                                !Collections.disjoint(Expression.parse(source).names(), USE));
    }

    /** Whether a held job's own expression releases it, or may as time passes. */
    public static boolean mayRelease(PoolJob job) {
        if (!PERIODIC_RELEASE.isSetFor(job) || job.status().past().hold().equals(HoldCode.BY_A_USER)) {
            return false;
        }
        ClassAd ad = JobAd.of(job);
        Expression release = requireNonNull(ad.get(PERIODIC_RELEASE.attribute));
        Instant now = Instant.now();
        try {
            return LongStream.iterate(0, seconds -> seconds < FARTHEST_RELEASE.toSeconds(), seconds -> 2 * seconds + 1)
                    .mapToObj(now::plusSeconds)
                    .anyMatch(time -> release.evaluateAt(time, ad.put("CurrentTime", time.getEpochSecond()))
                            .isTrue());
        } catch (ClassAdException pastALimit) {
            return false;
        }
    }

    /** A guest's policy is its own pool's to apply. */
    public boolean isSetFor(PoolJob job) {
        Map<String, String> attributes = job.spec().matching().attrs();
        return !attributes.isEmpty()
                && !job.isGuest()
                && attributes.keySet().stream().anyMatch(attribute::equalsIgnoreCase);
    }

    public boolean holds(ClassAd job) {
        return valueOf(job, "").isTrue();
    }

    /** Not merely undefined. */
    public boolean isFalse(ClassAd job) {
        Value value = valueOf(job, "");
        return value.isNumeric() && !value.isTrue();
    }

    /** The job's own words for it, if it has any. */
    public String reasonFor(ClassAd job) {
        return valueOf(job, "Reason") instanceof Value.Text own && !own.text().isEmpty()
                ? own.text().substring(0, Math.min(own.text().length(), 1_000))
                : "its " + name().toLowerCase(Locale.ROOT) + " is true: "
                        + requireNonNull(job.get(attribute)).source();
    }

    public HoldCode codeFor(ClassAd job) {
        return HoldCode.byJobPolicy((int) valueOf(job, "SubCode").toLong());
    }

    private Value valueOf(ClassAd job, String suffix) {
        try {
            return job.value(attribute + suffix);
        } catch (ClassAdException pastALimit) {
            return Value.Special.ERROR;
        }
    }
}
