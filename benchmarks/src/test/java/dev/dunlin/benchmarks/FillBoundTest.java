package dev.dunlin.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.simulator.workloads.FillWorkload;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FillBoundTest {
    private static final Resources CORE = Resources.of(1000, 0);

    @Test
    void sharesCannotBeSplitOverDevices() {
        List<Node> nodes = List.of(Node.of("n", Resources.of(100_000, 0).with(FillWorkload.GPU, 4)));
        List<Task> pods = Stream.concat(
                        pods(10, CORE.withShare(FillWorkload.GPU, 600)), pods(1, CORE.withShare(FillWorkload.GPU, 300)))
                .toList();

        assertThat(FillBound.of(nodes, pods)).isCloseTo((4 * 0.6 + 0.3) / 4, within(1e-9));
    }

    @Test
    void otherResourcesAndTheSizeOfANodeBindToo() {
        List<Node> nodes = Stream.of("a", "b")
                .map(name -> Node.of(name, CORE.with(FillWorkload.GPU, 2)))
                .toList();
        List<Task> pods = Stream.concat(
                        pods(9, CORE.with(FillWorkload.GPU, 1)), pods(1, CORE.with(FillWorkload.GPU, 4)))
                .toList();

        assertThat(FillBound.of(nodes, pods)).isCloseTo(0.5, within(1e-9));
    }

    private static Stream<Task> pods(int count, Resources request) {
        return IntStream.range(0, count).mapToObj(index -> Task.of(request + "-" + index, Shape.of(request)));
    }
}
