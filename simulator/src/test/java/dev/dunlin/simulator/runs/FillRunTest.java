package dev.dunlin.simulator.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.dunlin.simulator.TestTraces;
import dev.dunlin.simulator.runs.FillFigures.Size;
import dev.dunlin.simulator.workloads.FillWorkload.Arrivals;
import org.junit.jupiter.api.Test;

class FillRunTest extends TestTraces {
    @Test
    void sharesCountAsTheirFractionsAndMustEachFitOneDevice() {
        options.arrivals(Arrivals.ONE_AT_A_TIME);

        FillFigures figures = fill("n,10000,100,2,T4\n", """
                first,1000,10,1,600,
                second,1000,10,1,600,
                third,1000,10,1,600,
                small,1000,20,1,300,
                plain,2000,10,0,0,
                """);

        assertThat(figures.podsPlaced()).isEqualTo(4);
        assertThat(figures.gpuAllocated()).isEqualTo(0.75);
        assertThat(figures.cpuAllocated()).isEqualTo(0.5);
        assertThat(figures.memoryAllocated()).isEqualTo(0.5);
        assertThat(figures.notPlaced()).map(LeftWaiting::first).containsExactly("third");
        assertThat(figures.sizes()).containsExactly(new Size(0, false, 1, 1), new Size(0, true, 4, 3));
        assertThat(figures.curve()).contains(new Point(0.6, 0.6), new Point(0.9, 0.6), new Point(1.05, 0.75));
    }

    @Test
    void aPodThatFindsNoRoomOnArrivalIsCountedWithTheEnginesReason() {
        // Only the T4 node has the cores for the first pod and the model for the second.
        String nodes = "t4,8000,100,2,T4\nv100,1000,100,2,V100\n";
        String pods = "hungry,8000,1,0,0,\npicky,2000,1,2,1000,T4\nhuge,1000,1,8,1000,\n";
        options.arrivals(Arrivals.ONE_AT_A_TIME);

        assertThat(fill(nodes, pods).notPlaced())
                .extracting(LeftWaiting::first, LeftWaiting::reason)
                .containsExactly(tuple("picky", "NoRoom"), tuple("huge", "NeverFits"));
    }

    @Test
    void aBatchLeavesTheScarceModelToThePodThatNeedsIt() {
        String nodes = "t4,8000,100,1,T4\nv100,8000,100,1,V100\n";

        for (String model : new String[] {"T4", "V100"}) {
            assertThat(fill(nodes, "easy,1000,1,1,1000,\npicky,1000,1,1,1000," + model)
                            .gpuAllocated())
                    .isEqualTo(1);
        }
    }

    private FillFigures fill(String nodes, String pods) {
        return new FillRun(lists(NODE_HEADER + nodes, POD_HEADER + pods), NamedPolicy.of("pack")).run(done -> {});
    }
}
