package dev.dunlin.kubernetes.objects;

import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Requirement;
import dev.dunlin.engine.constraints.Requirement.Operator;
import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.runtime.input.Field;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads label selectors and node selectors. */
final class Selectors {
    private static final Pattern LABEL_VALUE = Pattern.compile("([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?");
    private static final List<String> LABEL_SELECTOR_KEYS = List.of("matchLabels", "matchExpressions");
    private static final List<String> TERM_KEYS = List.of("matchExpressions", "matchFields");
    private static final List<String> REQUIREMENT_KEYS = List.of("key", "operator", "values");

    private Selectors() {}

    /** An absent selector selects nothing, and an empty one everything. */
    static Selector labelSelector(Field selector) {
        if (!selector.isPresent()) {
            return Selector.NOTHING;
        }
        selector.allowOnly(LABEL_SELECTOR_KEYS);
        return equalTo(selector.get("matchLabels"))
                .and(new Selector(selector.get("matchExpressions").list(Selectors::requirement)));
    }

    static Selector equalTo(Field labels) {
        return new Selector(labels.keys().stream()
                .sorted()
                .map(key -> Requirement.in(key, labels.get(key).text()))
                .toList());
    }

    /** Reads {@code nodeSelectorTerms}. A volume's affinity is matched against labels alone, so it has no fields. */
    static NodeSelector nodeSelector(Field selector, boolean withFields) {
        Field terms = selector.get("nodeSelectorTerms");
        if (terms.items().isEmpty()) {
            throw terms.error("needs at least one term");
        }
        return new NodeSelector(terms.items().stream()
                .flatMap(term -> nodeTerm(term, withFields).stream())
                .toList());
    }

    /** Empty for a term that is empty or that kube-scheduler cannot parse, both of which match no node. */
    static Optional<Selector> nodeTerm(Field term, boolean withFields) {
        term.allowOnly(TERM_KEYS);
        List<Requirement> expressions = term.get("matchExpressions").list(Selectors::requirement);
        List<Requirement> fields = term.get("matchFields").list(Selectors::nameRequirement);
        if ((expressions.isEmpty() && fields.isEmpty()) || !expressions.stream().allMatch(Selectors::isParsable)) {
            return Optional.empty();
        }
        return Optional.of(new Selector(expressions).and(new Selector(withFields ? fields : List.of())));
    }

    private static Requirement nameRequirement(Field field) {
        Requirement requirement = requirement(field);
        if (!requirement.key().equals("metadata.name")) {
            throw field.get("key").error("only metadata.name can be matched");
        }
        return new Requirement(NodeSelector.NAME, requirement.operator(), requirement.values());
    }

    private static Requirement requirement(Field field) {
        field.allowOnly(REQUIREMENT_KEYS);
        Field word = field.get("operator");
        Operator operator = switch (word.oneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")) {
            case "In" -> Operator.IN;
            case "NotIn" -> Operator.NOT_IN;
            case "Exists" -> Operator.EXISTS;
            case "DoesNotExist" -> Operator.DOES_NOT_EXIST;
            case "Gt" -> Operator.GREATER_THAN;
            case "Lt" -> Operator.LESS_THAN;
            default -> throw word.error("is missing");
        };
        List<String> values = field.get("values").list(Field::text);
        String needed = switch (operator) {
            case IN, NOT_IN -> values.isEmpty() ? "at least one value" : "";
            case EXISTS, DOES_NOT_EXIST -> values.isEmpty() ? "" : "no values";
            case GREATER_THAN, LESS_THAN -> values.size() == 1 ? "" : "exactly one value";
        };
        if (!needed.isEmpty()) {
            throw field.get("values").error("the operator " + word.text() + " takes " + needed);
        }
        return new Requirement(field.get("key").requiredText(), operator, values);
    }

    private static boolean isParsable(Requirement requirement) {
        return requirement.values().stream()
                .allMatch(value -> LABEL_VALUE.matcher(value).matches());
    }
}
