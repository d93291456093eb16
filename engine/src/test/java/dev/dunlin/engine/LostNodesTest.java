package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.NodeSilent;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.TaskRunning;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Toleration;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Timing;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LostNodesTest {
    private static final NodeUpdated RETURN = new NodeUpdated(Node.of("n0", cores(4).request()));

    private final TestHost host = new TestHost(Policy.DEFAULT.withTiming(Timing.DEFAULT.withLostAfter(seconds(60))));

    @BeforeEach
    void fallSilent() {
        host.apply(RETURN);
        host.run(2, task("work", cores(1)), "n0");
        host.apply(new NodeSilent("n0"));
    }

    @Test
    void aSilentNodeTakesNoNewWorkAndKeepsItsTasksIfItAnswersInTime() {
        host.submit(1, task("new", cores(1).tolerating(Toleration.EVERY_TAINT)));
        assertThat(host.round().nextRound()).isEqualTo(Instant.ofEpochSecond(60));
        assertThat(host.reason("new-0").message()).isEqualTo("1 node has stopped answering");

        host.skip(59);
        host.apply(RETURN);
        host.pass(10);

        assertThat(host.stops).isEmpty();
        assertThat(host.running).hasSize(3);
    }

    @Test
    void onItsReturnOnlyTheTasksThatWereReplacedAreStopped() {
        host.node("spare", cores(1), "kind", "spare");
        host.round();
        host.skip(30);
        host.apply(new NodeSilent("n0"));
        host.skip(30);
        Decisions lost = host.round();
        assertThat(lost.stops()).extracting(Stop::cause).containsExactly(Stop.Cause.NODE_LOST, Stop.Cause.NODE_LOST);
        assertThat(lost.placements()).containsExactly(Placement.of("work-0", "spare"));

        host.apply(new TaskRunning(Task.of("work-0", cores(1)).inJob(job("work")), "n0"), RETURN);
        Decisions back = host.round();

        assertThat(back.stops()).containsExactly(new Stop("work-0", "n0", Stop.Cause.REPLACED));
        assertThat(back.resumed()).containsExactly(Placement.of("work-1", "n0"));
        assertThat(host.engine.snapshot().placements())
                .containsExactly(Placement.of("work-0", "spare"), Placement.of("work-1", "n0"));
    }
}
