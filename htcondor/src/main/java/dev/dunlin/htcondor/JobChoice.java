package dev.dunlin.htcondor;

import static java.util.Objects.requireNonNull;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.JobPages;
import dev.dunlin.pool.jobs.JobExpression;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jobs that a command line names: any of its ids and owners, and all of its constraints. */
final class JobChoice {
    final List<JobId> ids = new ArrayList<>();
    final List<String> owners = new ArrayList<>();
    final List<String> constraints = new ArrayList<>();

    /** Takes a constraint, an id or an owner, and refuses any other flag. */
    void take(Flags flags) {
        if (flags.takes("constraint", 3)) {
            constraints.add(flags.value("-constraint"));
            return;
        }
        String word = flags.operand();
        if (word.matches("\\d[\\d.]*")) {
            ids.add(JobId.parse(word.replaceFirst("\\.$", "")));
        } else {
            owners.add(word);
        }
    }

    boolean isEmpty() {
        return ids.isEmpty() && owners.isEmpty() && constraints.isEmpty();
    }

    static String ownedBy(String owner) {
        return "Owner == " + new Value.Text(owner).source();
    }

    /** Null for every job. */
    @Nullable
    String constraint() {
        List<String> all = new ArrayList<>(constraints);
        if (!owners.isEmpty()) {
            all.add(Stream.concat(
                            owners.stream().map(JobChoice::ownedBy),
                            ids.stream()
                                    .map(id -> "ClusterId == " + id.submission()
                                            + (id.index() == JobId.WHOLE ? "" : " && ProcId == " + id.index())))
                    .collect(Collectors.joining(" || ")));
        }
        // Each is parsed alone first, so that none can close another's brackets.
        return all.isEmpty()
                ? null
                : all.stream()
                        .map(one -> "(" + JobExpression.parse(one).parsed().source() + ")")
                        .collect(Collectors.joining(" && "));
    }

    /** As in HTCondor, an id that is not known is passed over. Named jobs come in any state. */
    List<JobView> find(PoolAccess pool, boolean finished, boolean withAds, int most) {
        List<String> attributes = withAds ? List.of(PoolAccess.Query.WHOLE_AD) : List.of();
        List<JobId> known = ids.stream().filter(pool::knows).toList();
        return owners.isEmpty() && known.isEmpty() && !ids.isEmpty()
                ? List.of()
                : new JobPages(
                                pool,
                                new PoolAccess.Query(
                                        owners.isEmpty() ? known : List.of(),
                                        finished,
                                        constraint(),
                                        attributes,
                                        1,
                                        "",
                                        false),
                                most)
                        .toList();
    }

    static ClassAd adOf(JobView job) {
        ClassAd ad = new ClassAd();
        requireNonNull(requireNonNull(job.attributes()).get(PoolAccess.Query.WHOLE_AD))
                .properties()
                .forEach(attribute -> ad.put(
                        attribute.getKey(),
                        Expression.parse(attribute.getValue().asText())));
        return ad;
    }

    /** Whether HTCondor would still have it in its queue. */
    static boolean isQueued(JobView job) {
        return !job.state().isFinal()
                || (job.state() != JobState.REMOVED
                        && adOf(job).value("LeaveJobInQueue").isTrue());
    }
}
