package dev.dunlin.classad;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A parsed expression. */
public sealed interface Expression {
    record Literal(Value value) implements Expression {}

    record Name(String name) implements Expression {}

    /** {@code ad.name} */
    record Selection(Expression ad, String name) implements Expression {}

    record Subscript(Expression whole, Expression index) implements Expression {}

    record Unary(char operator, Expression operand) implements Expression {}

    /** Operands joined by operators of one precedence, from the left. Being flat, a long chain costs no depth. */
    record Chain(List<Expression> operands, List<Operator> operators) implements Expression {}

    /**
     * A choice by {@code ?} and {@code :}.
     *
     * @param then null in the form {@code a ? : b}
     */
    record Conditional(Expression condition, @Nullable Expression then, Expression otherwise) implements Expression {}

    record Call(String function, List<Expression> arguments) implements Expression {}

    record ListOf(List<Expression> items) implements Expression {}

    record AdOf(ClassAd ad) implements Expression {}

    record Grouped(Expression inner) implements Expression {}

    /**
     * Reads an expression.
     *
     * @throws ClassAdException if it is not one whole expression, or is too large
     */
    static Expression parse(String source) {
        return Parser.parse(source);
    }

    /**
     * Its value as an attribute of one ad that is matched against another, at the present time.
     *
     * @throws ClassAdException if that takes too much work
     */
    default Value evaluate(ClassAd my, ClassAd target) {
        return new Evaluation(Instant.now().getEpochSecond(), System.nanoTime()).run(this, my, target);
    }

    /** What it will be at a later time, if the ad stays as it is. */
    default Value evaluateAt(Instant time, ClassAd my) {
        return new Evaluation(time.getEpochSecond(), System.nanoTime()).run(this, my, new ClassAd());
    }

    default Value evaluate(ClassAd my) {
        return evaluate(my, new ClassAd());
    }

    /** The expression as text, as HTCondor would print it. */
    default String source() {
        return Printer.print(this, Printer.Style.SOURCE);
    }

    /** The attribute names that it mentions, in lower case. */
    default Set<String> names() {
        return new AttributeReferences(this).names();
    }
}
