package dev.dunlin.pool.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Value;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobExpression;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads one page of jobs from the records. */
final class JobListing implements JobRecords.Reader {
    /** A page ends early after this, so that a constraint that few jobs meet holds no request for long. */
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final PoolAccess.Query query;
    private final UnaryOperator<PoolJob> asSeen;
    private final @Nullable JobExpression constraint;
    private final Map<String, JobExpression> attributes = new LinkedHashMap<>();
    private final Set<JobId> withheld = new TreeSet<>();
    private final List<PoolJob> jobs = new ArrayList<>();
    private final long began = System.nanoTime();
    private int seen;
    private @Nullable String next;

    /** @param asSeen leaves out what the caller may not see, before any expression can ask for it */
    JobListing(PoolAccess.Query query, JobRecords records, UnaryOperator<PoolJob> asSeen) {
        this.asSeen = asSeen;
        this.query = query;
        if (query.limit() < 1 || query.limit() > PoolAccess.Query.LONGEST_PAGE) {
            throw new InputException("the limit must be from 1 to " + PoolAccess.Query.LONGEST_PAGE);
        }
        constraint = query.constraint() == null ? null : JobExpression.parse(query.constraint());
        query.attributes().stream()
                .filter(source -> !source.equals(PoolAccess.Query.WHOLE_AD))
                .forEach(source -> attributes.put(source, JobExpression.parse(source)));
        JobId from = JobId.parse(query.cursor().isEmpty() ? "0.0" : query.cursor());
        if (!query.ids().isEmpty()) {
            for (JobId id : distinct(query.ids())) {
                records.require(id);
                if (next == null && id.last().compareTo(from) >= 0) {
                    records.byId(id, from, this);
                }
            }
        } else if (query.finished()) {
            records.finished(query.cursor().isEmpty() ? Long.MAX_VALUE : from.submission(), this);
        } else {
            records.unfinished(from, this);
        }
    }

    /** In order, and without the jobs whose whole submission is named. */
    static List<JobId> distinct(List<JobId> ids) {
        Set<JobId> all = new TreeSet<>(ids);
        return all.stream()
                .filter(id -> id.index() == JobId.WHOLE || !all.contains(JobId.whole(id.submission())))
                .toList();
    }

    @Override
    public boolean take(PoolJob whole, long version) {
        PoolJob job = asSeen.apply(whole);
        boolean wanted = (!query.finished() || job.state().isFinal())
                && (constraint == null || constraint.valueFor(JobAd.of(job)).isTrue());
        if ((wanted && jobs.size() == query.limit()) || (seen++ > 0 && System.nanoTime() - began > LONGEST_NANOS)) {
            next = query.finished() && query.ids().isEmpty()
                    ? Long.toString(version + 1)
                    : job.id().toString();
            return false;
        }
        if (wanted) {
            jobs.add(job);
            if (whole.state() == JobState.WAITING && whole.hasPrivateReason() && !job.equals(whole)) {
                withheld.add(job.id());
            }
        }
        return true;
    }

    List<JobId> waiting() {
        return jobs.stream()
                .filter(job -> query.reasons()
                        && (job.state() == JobState.WAITING || (job.isWorkflow() && job.state() == JobState.RUNNING)))
                .map(PoolJob::id)
                .toList();
    }

    PoolAccess.Page page(Map<JobId, String> reasons) {
        return new PoolAccess.Page(
                jobs.stream()
                        .map(job -> JobView.of(
                                job,
                                withheld.contains(job.id()) ? TaskRow.WITHHELD : reasons.get(job.id()),
                                attributesOf(job)))
                        .toList(),
                next);
    }

    private @Nullable Map<String, JsonNode> attributesOf(PoolJob job) {
        if (query.attributes().isEmpty()) {
            return null;
        }
        ClassAd ad = JobAd.of(job);
        Map<String, JsonNode> values = new LinkedHashMap<>();
        attributes.forEach((source, expression) -> values.put(source, jsonOf(expression.valueFor(ad))));
        if (query.attributes().contains(PoolAccess.Query.WHOLE_AD)) {
            ObjectNode sources = JsonNodeFactory.instance.objectNode();
            ad.forEach((name, expression) -> sources.put(name, expression.source()));
            values.put(PoolAccess.Query.WHOLE_AD, sources);
        }
        return values;
    }

    private static JsonNode jsonOf(Value value) {
        JsonNodeFactory json = JsonNodeFactory.instance;
        if (value instanceof Value.Bool bool) {
            return json.booleanNode(bool.truth());
        }
        if (value.isNumeric()) {
            return value instanceof Value.Int ? json.numberNode(value.toLong()) : json.numberNode(value.toDouble());
        }
        return value == Value.Special.UNDEFINED ? json.nullNode() : json.textNode(value.plain());
    }
}
