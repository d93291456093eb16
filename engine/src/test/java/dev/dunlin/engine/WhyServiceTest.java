package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.gpus;
import static dev.dunlin.engine.TestHost.guaranteed;
import static dev.dunlin.engine.TestHost.limited;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Requirement;
import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.engine.why.Estimate;
import dev.dunlin.engine.why.Explanation;
import dev.dunlin.engine.why.HostBehaviour;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.PolicyTrial;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.engine.why.WhyService;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WhyServiceTest {
    private TestHost host = new TestHost(Policy.DEFAULT);

    private WhyService whyService() {
        return new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN);
    }

    private List<String> remedies(String task) {
        return whyService().remedies(task, () -> true).stream()
                .map(Remedy::message)
                .toList();
    }

    private Estimate estimate(String task) {
        return whyService().estimates(List.of(task), () -> true).get(task);
    }

    @Test
    void anEngineWithoutTasksHasNoEstimatesUnderConservativeBackfill() {
        host = new TestHost(Policy.DEFAULT.withBackfill(Policy.Backfill.CONSERVATIVE));
        host.nodes(1, cores(1));

        assertThat(whyService().estimates(List.of(), () -> true)).isEmpty();
    }

    @Test
    void aTaskWithoutRoomIsToldTheSmallestChangesAndWhenRoomComes() {
        host.nodes(1, gpus(8));
        host.run(1, task("old", gpus(2)).lasting(seconds(600)), "n0");
        host.submit(1, task("new", gpus(8)));
        host.settle();

        assertThat(remedies("new-0"))
                .containsExactly(
                        "ask for 6 GPUs, not 8",
                        "add a node like n0",
                        "raise its priority from 0 to at least 1; it then evicts old-0",
                        "end old-0 on n0");
        assertThat(estimate("new-0"))
                .isInstanceOfSatisfying(
                        Estimate.At.class, at -> assertThat(at.start()).isEqualTo(Instant.ofEpochSecond(600)));
        Explanation explanation = whyService().explain("new-0");
        assertThat(List.of(explanation.reason().code(), explanation.obstacle().code()))
                .containsExactly("Reserved", "NoRoom");
    }

    @Test
    void aLimitIsRaisedByWhatThoseAheadWouldTakeToo() {
        host = new TestHost(limited("ann", 4));
        host.nodes(1, cores(32));
        host.submit(3, task("ann", cores(4)));
        host.settle();

        assertThat(remedies("ann-1")).contains("raise the limit on cpu in the queue ann by 4, to 8");
        assertThat(remedies("ann-2")).contains("raise the limit on cpu in the queue ann by 8, to 12");
        assertThat(whyService().explain("ann-2").notes())
                .containsExactly(
                        "the limit is taken up by ann-0",
                        "1 waiting task of its queue is older or has a higher priority: ann-1");
    }

    @Test
    void changesThatOnlyWorkTogetherAreOfferedTogetherAndWithoutNeedlessOnes() {
        Taint taint = new Taint("team", "a", Taint.Effect.NO_SCHEDULE);
        host.apply(new Event.NodeUpdated(
                Node.of("n", cores(4).request()).withLabel("zone", "a").withTaint(taint)));
        NodeSelector nodes = NodeSelector.of(Selector.of(Requirement.in("zone", "a"), Requirement.in("disk", "ssd")));
        host.submit(1, task("ann", cores(6).requiring(new Constraint.OnNodes(nodes))));

        assertThat(remedies("ann-0"))
                .contains(
                        "ask for 4 cores, not 6, and drop disk=ssd from its node selector, and tolerate the taint team=a");
        assertThat(estimate("ann-0")).isInstanceOf(Estimate.Never.class);
    }

    @ParameterizedTest
    @CsvSource({"model,a100", "model,A10O", "modle,A100", "Model,a100"})
    void aMisspeltLabelIsCorrected(String key, String value) {
        host.apply(new Event.NodeUpdated(Node.of("n", cores(4).request()).withLabel("model", "A100")));
        host.submit(1, task("ann", cores(1).requiring(new Constraint.OnNodes(NodeSelector.labelled(key, value)))));

        assertThat(remedies("ann-0")).containsExactly("select model=A100, not " + key + "=" + value);
    }

    @Test
    void aMisspeltLabelIsDroppedWhereCorrectingItWouldNotHelp() {
        host.apply(new Event.NodeUpdated(Node.of("small", cores(1).request()).withLabel("model", "A100")));
        host.nodes(1, cores(8));
        host.submit(1, task("ann", cores(2).requiring(new Constraint.OnNodes(NodeSelector.labelled("modle", "A100")))));

        assertThat(remedies("ann-0")).containsExactly("drop modle=A100 from its node selector");
    }

    @Test
    void aReservedGangIsToldWhatItsMembersLackTogether() {
        host.nodes(1, gpus(8));
        host.run(1, task("old", gpus(2)).lasting(seconds(600)), "n0");
        host.submit(2, gang("g", 2, gpus(4)));
        host.settle();

        assertThat(whyService().explain("g-0").reason().message())
                .startsWith("it does not fit yet for lack of free gpu, so room is reserved for it on n0");
    }

    @Test
    void aGangIsToldWhichMemberHoldsIt() {
        host.nodes(2, cores(4));
        host.submit(1, gang("g", 2, cores(1)));
        host.submit(
                1, gang("g", 2, cores(1).requiring(new Constraint.Blocked(Constraint.Blocked.Cause.GATED, "gated"))));

        assertThat(whyService().explain("g-0").reason().message()).endsWith("for its member g-1, gated");
        assertThat(remedies("g-0")).contains("lift the gate of g-1", "start its gang with 1 member, not 2");
        assertThat(estimate("g-0"))
                .isEqualTo(new Estimate.Unknown("it waits for somebody to lift the gate of a member of its gang"));
    }

    @Test
    void aTaskThatIsTooLargeForEveryNodeNeverStarts() {
        host.nodes(1, cores(4));
        host.submit(1, task("ann", cores(9)));

        assertThat(estimate("ann-0"))
                .isEqualTo(new Estimate.Never("even if nothing else ran, it needs 9 of cpu; the largest node has 4"));
    }

    @Test
    void aGangThatIsTooLargeForTheClusterNeverStarts() {
        host.nodes(2, cores(4));
        host.run(1, task("old", cores(1)), "n0");
        host.submit(4, gang("g", 4, cores(4)));

        assertThat(((Estimate.Never) estimate("g-0")).because())
                .startsWith("even if nothing else ran, its gang needs 4 tasks to start together and 2 would fit");
        assertThat(remedies("g-0")).contains("add 3 nodes like n0");
    }

    @Test
    void anIncompleteGangIsOfferedItsMissingMembers() {
        host.nodes(1, cores(4));
        host.submit(1, gang("g", 3, cores(1)));

        assertThat(remedies("g-0"))
                .containsExactly("add 2 more members like it to its gang", "start its gang with 1 member, not 3");
        assertThat(estimate("g-0")).isEqualTo(new Estimate.Unknown("its gang has fewer members than its minimum"));
    }

    @Test
    void aTaskBesideHeldRoomIsToldHowShortItMustBe() {
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(2)).lasting(seconds(3_600)), "n0");
        host.submit(1, task("ann", cores(4)).lasting(seconds(60)));
        host.submit(1, task("bob", cores(2)));
        host.settle();

        assertThat(remedies("bob-0"))
                .contains("declare a duration of at most 59m, so that it ends before the room is needed");
    }

    @Test
    void aGangBesideHeldRoomIsToldHowShortItMustBe() {
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(2)).lasting(seconds(3_600)), "n0");
        host.submit(1, task("ann", cores(4)).lasting(seconds(60)));
        host.submit(2, gang("g", 2, cores(1)));
        host.settle();

        assertThat(remedies("g-0")).anyMatch(remedy -> remedy.startsWith("declare a duration of at most 59m"));
    }

    @Test
    void aNewNodeGetsTheDaemonsOfItsModel() {
        host.nodes(1, cores(4));
        host.run(1, task("agent", cores(1)).marked(Task.Mark.DAEMON), "n0");
        host.submit(1, task("ann", cores(4)));

        assertThat(remedies("ann-0")).contains("add a node like n0, but with 5 cores");
    }

    @Test
    void workWithoutADurationMakesTheStartUnknownAndIsNamed() {
        host = new TestHost(Policy.DEFAULT.withPreemption(false));
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(4)), "n0");
        host.submit(1, task("new", cores(1)).withPriority(5));

        assertThat(((Estimate.Unknown) estimate("new-0")).because()).contains("declared no duration", "(old-0)");
        assertThat(whyService().explain("new-0").notes())
                .containsExactly(
                        "n0 has 4 cores, with all in use by old-0",
                        "it evicts nobody, because the policy turns preemption off");
        assertThat(remedies("new-0")).contains("turn preemption on in the policy; it then evicts old-0");
    }

    @Test
    void theResourceInWhichAGuaranteeIsUsedUpIsNamed() {
        host = new TestHost(TestHost.guaranteed("new", 1));
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(4)), "n0");
        host.submit(1, task("new", cores(2)));

        assertThat(whyService().explain("new-0").notes())
                .last()
                .asString()
                .endsWith("it would take its queue beyond its guarantee of cpu");
    }

    @Test
    void aPreemptorStartsWhenItsVictimsGraceIsOver() {
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(4)), "n0");
        host.submit(1, task("new", cores(1)).withPriority(5));

        Estimate.At at = (Estimate.At) estimate("new-0");
        assertThat(List.of(at.start(), at.victims())).containsExactly(Instant.ofEpochSecond(30), List.of("old-0"));
        assertThat(remedies("new-0")).isEmpty();
    }

    @Test
    void roomThatAnOverrunningTaskHoldsIsNotPromisedForNow() {
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(4)).lasting(seconds(600)), "n0");
        host.submit(1, task("new", cores(4)));
        host.settle();

        assertThat(new WhyService(host.engine.copy(), Instant.ofEpochSecond(900), HostVocabulary.PLAIN)
                        .estimates(List.of("new-0"), () -> true)
                        .get("new-0"))
                .isInstanceOfSatisfying(
                        Estimate.Unknown.class,
                        unknown -> assertThat(unknown.because()).contains("overrun", "old-0"));
    }

    @Test
    void workThatComesAfterOtherWorkTakesItsTurnInTheEstimate() {
        host.nodes(1, cores(4));
        host.run(1, task("first", cores(4)).lasting(seconds(100)), "n0");
        host.submit(1, task("last", cores(4)));
        Task second = task("second", cores(4)).withId("second").withPriority(1).lasting(seconds(50));
        List<DependentTasks> sequels =
                List.of(new DependentTasks(Set.of("first-0"), List.of(new Event.TaskSubmitted(second))));

        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN, sequels)
                        .estimates(List.of("last-0"), () -> true)
                        .get("last-0"))
                .isInstanceOfSatisfying(
                        Estimate.At.class, at -> assertThat(at.start()).isEqualTo(Instant.ofEpochSecond(150)));
    }

    @Test
    void workThatComesAfterWorkThatCanNeverStartNeverStarts() {
        host.nodes(1, cores(4));
        host.submit(1, task("huge", cores(9)));
        List<DependentTasks> chain = List.of(
                new DependentTasks(
                        Set.of("huge-0"),
                        List.of(new Event.TaskSubmitted(task("b", cores(1)).withId("second")))),
                new DependentTasks(
                        Set.of("second"),
                        List.of(new Event.TaskSubmitted(task("c", cores(1)).withId("third")))));

        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN, chain)
                        .estimates(List.of("third", "second"), () -> true)
                        .values())
                .containsOnly(new Estimate.Never("it comes after huge-0, which can never start"));
    }

    @Test
    void theHoldersOfWhatIsLackingAreNamedOnTheClosestNodeLargestFirst() {
        host.nodes(2, gpus(8));
        host.run(1, task("full", gpus(8)), "n0");
        host.run(1, task("small", gpus(1)), "n1");
        host.run(1, task("large", gpus(4)), "n1");
        host.submit(1, task("new", gpus(4)));

        assertThat(whyService().explain("new-0").notes())
                .contains("n1, which comes closest, has 8 GPUs, with 5 in use by large-0 and small-0");
    }

    @Test
    void doingWithoutGpusIsNoRemedy() {
        host.nodes(1, gpus(8));
        host.run(1, task("old", gpus(8)), "n0");
        host.submit(1, task("new", gpus(8)));

        assertThat(remedies("new-0")).isNotEmpty().noneMatch(remedy -> remedy.startsWith("ask for"));
    }

    @Test
    void aDeepCutOfTheRequestIsOfferedLast() {
        host.nodes(1, gpus(8));
        host.run(1, task("old", gpus(7)), "n0");
        host.submit(1, task("new", gpus(8)));

        assertThat(remedies("new-0")).startsWith("add a node like n0").endsWith("ask for 1 GPU, not 8");
    }

    @ParameterizedTest
    @CsvSource({"3", "4", "5", "9"})
    void aGangIsOfferedAsManyMembersAsWouldFit(int size) {
        host.nodes(2, gpus(8));
        host.submit(size, gang("g", size, gpus(8)));

        assertThat(remedies("g-0")).contains("start its gang with 2 members, not " + size);
    }

    @Test
    void aGangsMisspeltTopologyIsCorrected() {
        host.apply(new Event.NodeUpdated(Node.of("n", cores(4).request()).withLabel("rack", "a")));
        Task member = gang("g", 2, cores(1));
        host.submit(2, member.inJob(member.job().asGang(member.job().gang().withTopology("rak", "", ""))));

        assertThat(whyService().explain("g-0").notes())
                .contains("no node has the label rak; rack may be what was meant");
        assertThat(remedies("g-0")).containsExactly("name rack as its gang's topology, not rak");
    }

    @Test
    void aQueueThatMayRunNoJobHasNoRoomReserved() {
        host = new TestHost(Queue.named("ann").withCaps(Caps.NONE.withRunningJobs(0)));
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(4)).lasting(seconds(600)), "n0");
        host.submit(1, task("ann", cores(4)));
        host.settle();

        assertThat(whyService().explain("ann-0").reason().code()).isEqualTo("OverLimit");
        assertThat(estimate("ann-0")).isInstanceOf(Estimate.Never.class);
    }

    @Test
    void aReasonIsPutInTheHostsWordsButNamesStay() {
        HostVocabulary pods =
                new HostVocabulary("pod", "", Set.of(), Set.of(), Set.of(), Resources.NONE, HostBehaviour.PLAIN);

        assertThat(pods.reword("its gang needs 4 tasks near a task in the queue task (a/task-1); 1 node has"))
                .isEqualTo("its gang needs 4 pods near a pod in the queue task (a/task-1); 1 node has");
    }

    @Test
    void theFewestTasksAreNamedToBeEnded() {
        host.nodes(2, cores(8));
        host.run(3, task("small", cores(2)), "n0");
        host.run(1, task("large", cores(8)), "n1");
        host.submit(1, task("new", cores(8)));

        assertThat(remedies("new-0")).contains("end large-0 on n1");
    }

    @Test
    void aRemedySaysWhichRunningGangItWouldBreak() {
        host.nodes(1, cores(4));
        host.run(2, gang("g", 2, cores(2)), "n0");
        host.submit(1, task("new", cores(2)));

        assertThat(remedies("new-0"))
                .anyMatch(remedy -> remedy.matches("end g-. on n0, which breaks the running gang g"));
    }

    @Test
    void workIsNotCalledLowerOnAccountOfAPriorityThatIsCapped() {
        host = new TestHost(Policy.DEFAULT.withRoot(Queue.named("").withCaps(Caps.NONE.withMaxPriority(3))));
        host.nodes(1, cores(4));
        host.run(
                1,
                task("old", cores(4)).inJob(Job.of("old", Owner.namespace("a"))).withPriority(5),
                "n0");
        host.submit(
                1,
                task("new", cores(4)).inJob(Job.of("new", Owner.namespace("b"))).withPriority(9));

        assertThat(whyService().explain("new-0").notes())
                .contains("it evicts nobody, because nothing on the nodes that it could use has a lower priority");
    }

    @Test
    void theHolderOfAPortIsNamedAndMayBeEnded() {
        Shape listening = cores(1).requiring(new Constraint.HostPort("TCP", 80, Constraint.HostPort.ANY_ADDRESS));
        host.nodes(1, cores(8));
        host.run(1, task("old", listening), "n0");
        host.run(1, task("other", cores(4)), "n0");
        host.submit(1, task("new", listening));

        assertThat(remedies("new-0")).contains("end old-0 on n0");
        assertThat(whyService().explain("new-0").notes()).anyMatch(note -> note.endsWith("clashes with old-0"));
    }

    @Test
    void aGangIsToldWhoseEndWouldMakeRoomForAllOfIt() {
        host.nodes(1, cores(4));
        host.run(1, task("old", cores(1)), "n0");
        host.submit(4, gang("g", 4, cores(1)));

        assertThat(remedies("g-0")).contains("end old-0 on n0");
    }

    @Test
    void aCallerWhoHasHadEnoughGetsNoGuess() {
        host.nodes(1, cores(1));
        host.submit(5, task("ann", cores(1)).lasting(seconds(10)));
        host.settle();

        assertThat(((Estimate.Unknown) whyService()
                                .estimates(List.of("ann-4"), () -> false)
                                .get("ann-4"))
                        .because())
                .contains("time allowed");
        assertThat(whyService().remedies("ann-4", () -> false)).isEmpty();
    }

    @Test
    void aPreviewShowsWhatOnlyTheNewPolicyWouldDoAndChangesNothing() {
        host.nodes(1, cores(4));
        host.run(4, task("ann", cores(1)), "n0");
        host.submit(3, task("bob", cores(1)));
        host.submit(1, task("cy", cores(2)));
        host.settle();
        Snapshot before = host.engine.snapshot();

        PolicyTrial preview = PolicyTrial.of(
                host.engine, Policy.DEFAULT.withQueues(guaranteed("bob", 2), limited("cy", 1)), Instant.EPOCH);

        assertThat(preview.starts()).map(Placement::task).containsExactly("bob-0", "bob-1");
        assertThat(preview.evictions())
                .hasSize(2)
                .allMatch(victim -> victim.task().startsWith("ann"));
        assertThat(preview.stuck()).containsOnlyKeys("cy-0");
        assertThat(host.engine.snapshot()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource({"34359738368, 32Gi", "1610612736, 1.5Gi", "1107296256, 1056Mi", "1073741825, 1.01Gi"})
    void adviceIsExactOrRoundedUp(long bytes, String text) {
        assertThat(Amounts.formatUp(Resources.MEMORY, bytes)).isEqualTo(text);
    }
}
