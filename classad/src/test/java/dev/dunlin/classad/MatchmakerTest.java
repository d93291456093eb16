package dev.dunlin.classad;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeFormula;
import dev.dunlin.engine.policy.Policy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MatchmakerTest {
    private static final Shape ONE_CORE = Shape.of(Resources.of(1_000, 0));

    private final Engine engine = new Engine(Policy.DEFAULT);
    private final Map<String, ClassAd> machines = new LinkedHashMap<>();

    @Test
    void bothSidesRequirementsMustHoldAndRankOrdersWhatIsLeft() {
        machine("small", "Memory = 1; Mips = 9");
        machine("unsaid", "Mips = 9");
        machine("private", "Memory = 8; Mips = 9; Requirements = Owner == \"bob\"");
        machine("slow", "Memory = 8; Mips = 1");
        machine("fast", "Memory = 8; Mips = Base * 2; Base = 2");
        machine("middling", "Memory = 8; Mips = 2.5");
        Shape shape = shapeOf("Owner = \"ada\"; Need = 4; Requirements = Memory >= Need; Rank = Mips");

        assertThat(Stream.of("a", "b", "c").map(task -> place(task, shape)))
                .containsExactly("fast", "middling", "slow");
        assertThat(place("d", shape)).isNull();
        assertThat(engine.reason("d").orElseThrow().message())
                .contains(
                        "2 nodes do not meet the requirements Memory >= Need",
                        "1 node does not meet the machine's own Requirements");
    }

    @Test
    void jobsShareAShapeUnlessTheyDifferInWhatCanBeRead() {
        machine("m", "Requirements = Start; Start = TARGET.Group != \"x\"");
        String job = "Requirements = Memory > Need; Need = Base; Base = %d; Group = \"%s\"; ProcId = %d";

        assertThat(shapeOf(job.formatted(1, "a", 0)))
                .isEqualTo(shapeOf(job.formatted(1, "a", 1)))
                .isNotEqualTo(shapeOf(job.formatted(2, "a", 0)))
                .isNotEqualTo(shapeOf(job.formatted(1, "b", 0)));
    }

    @Test
    void aComputedNameMayReadAnything() {
        machine("m", "Cpus = 4");

        assertThat(place("a", shapeOf("Least = 2; Requirements = eval(strcat(\"Cp\", \"us\")) > MY[\"Least\"]")))
                .isEqualTo("m");
    }

    @Test
    void theTimeIsTheNodesAndNotTheClocks() {
        machine("m", "Cpus = 4");
        Shape shape = shapeOf("Requirements = time() >= 100");

        assertThat(Matchmaker.readsTime(shape)).isTrue();
        assertThat(place("a", shape)).isNull();
        engine.apply(new Event.NodeUpdated(Matchmaker.advertising(
                Node.of("m", ONE_CORE.request()), machines.get("m"), Instant.ofEpochSecond(100))));
        assertThat(engine.round(Instant.EPOCH).placements()).hasSize(1);
    }

    @Test
    void aFormulaIsAskedOnceForEachShapeAndClassOfNodes() {
        List<Map<String, String>> asked = new ArrayList<>();
        Shape shape = ONE_CORE.requiring(new Constraint.Satisfying(new NodeFormula<>() {
            @Override
            public List<String> labelKeys() {
                return List.of("kind");
            }

            @Override
            public Boolean valueOn(Map<String, String> labels) {
                asked.add(labels);
                return labels.get("kind").equals("0");
            }
        }));
        for (int index = 0; index < 90; index++) {
            engine.apply(new Event.NodeUpdated(Node.of("n" + index, ONE_CORE.request())
                    .withLabel("kind", "" + index % 3)
                    .withLabel("host", "" + index)));
            engine.apply(new Event.TaskSubmitted(Task.of("t" + index, shape)));
        }

        assertThat(engine.round(Instant.EPOCH).placements()).hasSize(30);
        assertThat(asked).hasSize(3);
    }

    private void machine(String name, String attributes) {
        machines.put(name, ad(attributes));
        engine.apply(new Event.NodeUpdated(
                Matchmaker.advertising(Node.of(name, ONE_CORE.request()), ad(attributes), Instant.EPOCH)));
    }

    private Shape shapeOf(String attributes) {
        return new Matchmaker(List.copyOf(machines.values())).constrain(ONE_CORE, ad(attributes));
    }

    private String place(String task, Shape shape) {
        engine.apply(new Event.TaskSubmitted(Task.of(task, shape)));
        return engine.round(Instant.EPOCH).placements().stream()
                .map(Placement::node)
                .findFirst()
                .orElse(null);
    }

    private static ClassAd ad(String attributes) {
        return ((Expression.AdOf) Expression.parse("[" + attributes + "]")).ad();
    }
}
