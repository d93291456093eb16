package dev.dunlin.pool.jobs;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;

/** A user's expression over jobs, whose faults are bad input. */
public record JobExpression(Expression parsed) {
    public static JobExpression parse(String source) {
        try {
            return new JobExpression(Expression.parse(source));
        } catch (ClassAdException bad) {
            throw new InputException(Field.quote(source) + ": " + bad.getMessage());
        }
    }

    public Value valueFor(ClassAd job) {
        try {
            return parsed.evaluate(job);
        } catch (ClassAdException pastALimit) {
            throw new InputException(Field.quote(parsed.source()) + ": " + pastALimit.getMessage());
        }
    }
}
