package dev.dunlin.pool.jobs;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A user's expression over jobs, whose faults are bad input. */
public record JobExpression(Expression parsed) {
    private static final int MOST_REMEMBERED = 256;
    private static final int LONGEST_REMEMBERED = 1_000;

    /** The jobs of a sweep share their expressions, which are read for each listing and each start. */
    private static final Map<String, Expression> PARSED = new ConcurrentHashMap<>();

    public static JobExpression parse(String source) {
        try {
            return new JobExpression(parseOnce(source));
        } catch (ClassAdException bad) {
            throw new InputException(Field.quote(source) + ": " + bad.getMessage());
        }
    }

    static Expression parseOnce(String source) {
        if (PARSED.size() >= MOST_REMEMBERED) {
            PARSED.clear();
        }
        return source.length() > LONGEST_REMEMBERED
                ? Expression.parse(source)
                : PARSED.computeIfAbsent(source, Expression::parse);
    }

    public Value valueFor(ClassAd job) {
        try {
            return parsed.evaluate(job);
        } catch (ClassAdException pastALimit) {
            throw new InputException(Field.quote(parsed.source()) + ": " + pastALimit.getMessage());
        }
    }
}
