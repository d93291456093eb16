package dev.dunlin.engine;

import static dev.dunlin.engine.TestCluster.shape;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.BudgetUpdated;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Each gang is cut from its nodes, so it fits them exactly. */
class MixedGangsTest {
    @Property(tries = 200, seed = "7")
    void aGangThatFitsStarts(@ForAll long seed) {
        TestHost host = new TestHost();
        int members = cut(host, seed, null);

        assertThat(host.round().placements()).hasSize(members);
    }

    @Property(tries = 200, seed = "8")
    void aGangThatWouldFitPreempts(@ForAll long seed) {
        TestHost host = new TestHost();
        int members = cut(host, seed, task("low", shape(1, 1)));

        host.settle();

        assertThat(host.count("gang")).isEqualTo(members);
    }

    @Property(tries = 200, seed = "9")
    void aGangThatWillFitGetsAReservation(@ForAll long seed) {
        TestHost host = new TestHost();
        int members = cut(host, seed, task("equal", shape(1, 1)).withPriority(1).lasting(seconds(50)));

        assertThat(host.round().reservations()).singleElement().satisfies(reservation -> {
            assertThat(reservation.placements()).hasSize(members);
            assertThat(reservation.start()).isEqualTo(Instant.ofEpochSecond(50));
        });
    }

    @Test
    void aGangIsArrangedSoAsToKeepABudget() {
        TestHost host = new TestHost();
        host.apply(new BudgetUpdated("db", 0));
        Map<String, Integer> sizes = Map.of("a", 6, "b", 3, "c", 4);
        sizes.forEach((node, cores) -> host.node(node, shape(cores, 9), "kind", "any"));
        host.run(1, task("plain", shape(6, 1)), "a");
        host.run(1, task("db", shape(3, 1)).underBudgets(List.of("db")), "b");
        host.run(1, task("plain", shape(4, 1)).withPriority(1), "c");
        IntStream.of(4, 3, 3)
                .forEach(cores ->
                        host.submit(1, gang("gang", 3, shape(cores, 1)).withPriority(5)));

        host.settle();

        assertThat(host.victims()).containsExactly("plain-0", "plain-1");
    }

    /** Returns the size of the gang. A blocker runs on every node. */
    private static int cut(TestHost host, long seed, Task blocker) {
        Random random = new Random(seed);
        List<Shape> members = new ArrayList<>();
        for (int node = 2 + random.nextInt(3); node > 0; node--) {
            int cores = 0;
            int gibibytes = 0;
            for (int member = 1 + random.nextInt(3); member > 0; member--) {
                int[] size = {1 + random.nextInt(6), 1 + random.nextInt(3)};
                members.add(shape(size[0], size[1]));
                cores += size[0];
                gibibytes += size[1];
            }
            host.node("n" + node, shape(cores, gibibytes), "kind", "any");
            if (blocker != null) {
                host.run(1, blocker, "n" + node);
            }
        }
        Collections.shuffle(members, random);
        members.forEach(
                member -> host.submit(1, gang("gang", members.size(), member).withPriority(1)));
        return members.size();
    }
}
