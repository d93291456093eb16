package dev.dunlin.kubernetes.objects;

import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.runtime.input.Field;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A PodDisruptionBudget.
 *
 * @param allowed what its controller has found; null if it has not yet looked at this spec
 * @param disruptedPods the names of the pods whose eviction has been granted and is already counted
 */
public record DisruptionBudget(
        Metadata metadata,
        Selector selector,
        @Nullable Count minAvailable,
        @Nullable Count maxUnavailable,
        @Nullable Integer allowed,
        Set<String> disruptedPods) {
    private static final Pattern PERCENTAGE = Pattern.compile("(100|\\d{1,2})%");

    /** A number of pods, or a percentage of them. */
    public record Count(int value, boolean percentage) {
        /** The disruption controller rounds both kinds of bound up. */
        public long of(long pods) {
            return percentage ? (value * pods + 99) / 100 : value;
        }
    }

    public static DisruptionBudget read(Field object, Metadata metadata, Consumer<String> unknownField) {
        Field spec = object.get("spec");
        KnownFields.OBJECT.check(object, unknownField);
        KnownFields.BUDGET_SPEC.check(spec, unknownField);
        if (spec.get("minAvailable").isPresent() && spec.get("maxUnavailable").isPresent()) {
            throw spec.error("minAvailable and maxUnavailable cannot both be set");
        }
        Selector selector = Selectors.labelSelector(spec.get("selector"));
        // An empty selector selects every pod of the namespace only since policy/v1.
        boolean beta = object.get("apiVersion").text().equals("policy/v1beta1");
        Field status = object.get("status");
        return new DisruptionBudget(
                metadata,
                beta && selector.allOf().isEmpty() ? Selector.NOTHING : selector,
                count(spec.get("minAvailable")),
                count(spec.get("maxUnavailable")),
                isCurrent(status, object.get("metadata")) ? number(status.get("disruptionsAllowed")) : null,
                Set.copyOf(status.get("disruptedPods").keys()));
    }

    private static boolean isCurrent(Field status, Field metadata) {
        if (!status.get("disruptionsAllowed").isPresent()) {
            return false;
        }
        int observed = number(status.get("observedGeneration"));
        if (observed > 0) {
            return observed >= number(metadata.get("generation"));
        }
        // This is what kubectl's dry run prints, and what the API server holds until the controller has run.
        return !Stream.of("disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods")
                .map(status::get)
                .allMatch(field -> field.isPresent() && number(field) == 0);
    }

    private static @Nullable Count count(Field field) {
        if (!field.isPresent()) {
            return null;
        }
        if (!field.text().contains("%")) {
            return new Count(number(field), false);
        }
        Matcher percentage = PERCENTAGE.matcher(field.text().strip());
        if (!percentage.matches()) {
            throw field.error(Field.quote(field.text()) + " is not a whole percentage from 0% to 100%");
        }
        return new Count(Integer.parseInt(percentage.group(1)), true);
    }

    private static int number(Field field) {
        return field.integerOr(0, 0, Integer.MAX_VALUE);
    }
}
