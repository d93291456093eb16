package dev.dunlin.pool.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.dag.DagFile;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.pool.workflow.WorkflowView;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** DAGMan's rules. The workflow is job 1.0, and a test knows each job and script by its arguments. */
class WorkflowRulesTest extends OnFakeBackend {
    private static final String FINAL = "FINAL z n.sub\nVARS z more=\"$(DAG_STATUS) $(FAILED_COUNT)\"\n";

    @BeforeEach
    void startThePool() throws IOException {
        start(8, "");
        Files.writeString(directory.resolve("n.sub"), "executable = /bin/true\narguments = $(JOB) $(more)\nqueue\n");
    }

    @Test
    void aGlobalCategoryIsCappedAcrossSplicesAndALocalOneWithinEach() throws IOException {
        Files.writeString(directory.resolve("inner.dag"), """
                JOB g n.sub
                JOB one n.sub
                JOB two n.sub
                CATEGORY ALL_NODES own
                CATEGORY g +shared
                MAXJOBS own 1
                MAXJOBS +shared 5
                PRIORITY two 1
                """);
        submitDag("SPLICE l inner.dag\nSPLICE r inner.dag\nMAXJOBS +shared 1");

        awaitRunning("l+g", "l+two", "r+two");
        assertThat(node("r+g").reason()).isEqualTo("its category +shared may have only 1 node submitted at a time");
        exit("l+g", 0);
        exit("r+two", 0);
        awaitRunning("r+g", "l+two", "r+one");
    }

    @ParameterizedTest
    @CsvSource({"'', FAILED, 7", "RETURN 3, FAILED, 3", "RETURN 0, SUCCEEDED, 0"})
    void anAbortStopsTheOtherNodesAndGivesTheExitStatus(String returns, JobState end, int status) throws IOException {
        submitDag("JOB a n.sub\nJOB b n.sub\nRETRY ALL_NODES 3\nABORT-DAG-ON a 7 " + returns);
        String other = idOf("b");

        exit("a", 7);
        backend.obeyStop(other);

        assertThat(awaitState("1.0", end).exitCode()).isEqualTo(status);
        assertThat(job("1.0").reason()).startsWith("the node a aborted it").doesNotContain("node b");
        assertThat(node("b").state()).isEqualTo("stopped");
        assertThat(backend.started).hasSize(2);
    }

    @Test
    void withAPostScriptOnlyItsStatusCanAbort() throws IOException {
        submitDag("JOB a n.sub\nSCRIPT POST a /bin/true post $RETURN\nABORT-DAG-ON a 7");

        exit("a", 7);
        exit("post 7", 0);

        assertThat(awaitState("1.0", JobState.SUCCEEDED).exitCode()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"0, z 0 0, 0, SUCCEEDED", "0, z 0 0, 1, FAILED", "1, z 2 1, 0, SUCCEEDED", "1, z 2 1, 1, FAILED"})
    void theFinalNodeDecides(int ofNode, String told, int ofFinal, JobState end) throws IOException {
        submitDag(FINAL + "JOB a n.sub");

        awaitRunning("a");
        exit("a", ofNode);
        exit(told, ofFinal);

        assertThat(awaitState("1.0", end).exitCode()).isEqualTo(ofFinal);
    }

    @Test
    void preSkipLeavesOutTheJobAndThePostScriptWhileAnotherStatusFailsTheNode() throws IOException {
        submitDag("""
                JOB a n.sub
                JOB b n.sub
                JOB c n.sub
                PARENT a CHILD b
                PARENT b CHILD c
                SCRIPT PRE ALL_NODES /bin/true pre $NODE
                SCRIPT POST ALL_NODES /bin/true post $NODE
                PRE_SKIP ALL_NODES 5
                """);

        exit("pre a", 5);
        exit("pre b", 4);

        assertThat(awaitState("1.0", JobState.FAILED).reason()).contains("the node b failed (its PRE script");
        assertThat(pool().workflow(1).nodes())
                .extracting(WorkflowView.Node::state)
                .containsExactly("done", "failed", "not run");
        assertThat(backend.started).hasSize(2);
    }

    @Test
    void aScriptThatDefersRunsAgainWithoutUsingARetry() throws IOException {
        submitDag("JOB a n.sub\nSCRIPT DEFER 9 0 POST a /bin/true post $RETRY");

        exit("a", 0);
        exit("post 0", 9);
        exit("post 0", 0);

        awaitState("1.0", JobState.SUCCEEDED);
        assertThat(backend.started).hasSize(3);
    }

    @Test
    void aWeakChildRunsAfterAFailureAndAnotherDoesNot() throws IOException {
        submitDag("JOB a n.sub\nJOB weak n.sub\nJOB strong n.sub\nWEAK PARENT a CHILD weak\nPARENT a CHILD strong");

        exit("a", 1);
        exit("weak", 0);

        awaitState("1.0", JobState.FAILED);
        assertThat(node("strong").reason()).isEqualTo("its parent a failed");
    }

    @Test
    void oneFailedJobRemovesTheOthersOfItsNodeAndGivesItsStatus() throws IOException {
        Files.writeString(directory.resolve("two.sub"), "executable = /bin/true\narguments = $(Process)\nqueue 2\n");
        submitDag("JOB a two.sub\nSCRIPT POST a /bin/true post $RETURN");
        String sibling = idOf("0");

        exit("1", 6);
        backend.obeyStop(sibling);
        exit("post 6", 1);

        assertThat(awaitState("1.0", JobState.FAILED).exitCode()).isOne();
    }

    @Test
    void aRemovedWorkflowStopsItsNodesRunsItsFinalNodeAndNotesWhatIsDone() throws IOException {
        submitDag(FINAL + "JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nPARENT a CHILD b\nPARENT b CHILD c\nRETRY b 2");
        exit("a", 0);
        String running = idOf("b");

        act(Action.REMOVE, "1");
        backend.obeyStop(running);
        exit("z 4 0", 0);

        awaitState("1.0", JobState.REMOVED);
        assertThat(backend.started).hasSize(3);
        assertThat(backend.log).containsOnlyOnce("DONE a").doesNotContain("DONE b", "DONE z");
    }

    @Test
    void aHeldWorkflowLetsItsJobsFinishAndSubmitsNoMoreUntilItIsReleased() throws IOException {
        submitDag("JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b");
        String first = idOf("a");

        act(Action.HOLD, "1");
        awaitState("1.0", JobState.HELD);
        exit("a", 0);
        awaitState(first, JobState.SUCCEEDED);

        assertThat(node("b"))
                .returns(null, WorkflowView.Node::submission)
                .returns("its workflow is held", WorkflowView.Node::reason);
        act(Action.RELEASE, "1");
        exit("b", 0);
        awaitState("1.0", JobState.SUCCEEDED);
    }

    @Test
    void aWorkflowThatIsRemovedWhileHeldStillRunsItsFinalNode() throws IOException {
        submitDag(FINAL + "JOB a n.sub");
        String running = idOf("a");
        act(Action.HOLD, "1");
        awaitState("1.0", JobState.HELD);

        act(Action.REMOVE, "1");
        backend.obeyStop(running);
        exit("z 4 0", 0);

        assertThat(awaitState("1.0", JobState.REMOVED).reason()).startsWith("removed by");
    }

    @Test
    void aRetryOfTheWorkflowRunsOnlyWhatIsNotDoneWithRetriesAfresh() throws IOException {
        submitDag("JOB a n.sub\nJOB b n.sub\nRETRY b 1\nVARS b more=\"$(RETRY)\"");
        exit("a", 0);
        exit("b 0", 1);
        exit("b 1", 1);
        awaitState("1.0", JobState.FAILED);

        act(Action.RETRY, "1");
        exit("b 0", 1);
        exit("b 1", 0);

        awaitState("1.0", JobState.SUCCEEDED);
        assertThat(backend.started).hasSize(5);
    }

    @Test
    void aDescriptionThatHasGoneFailsItsNodeWithTheCause() throws IOException {
        submitDag("JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b\nSCRIPT POST b /bin/true post $RETURN");
        awaitRunning("a");
        Files.delete(directory.resolve("n.sub"));

        exit("a", 0);
        exit("post -1001", 1);

        awaitState("1.0", JobState.FAILED);
        assertThat(job("3.0").reason()).startsWith("could not be submitted: n.sub: no such file");
    }

    @Test
    void aPoolThatRestartsDuringAnAbortTellsTheFinalNodeTheSame() throws Exception {
        submitDag(FINAL + "JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nABORT-DAG-ON c 7\nABORT-DAG-ON a -1002");
        String first = idOf("a");
        String second = idOf("b");
        exit("c", 7);
        backend.obeyStop(first);
        awaitState(first, JobState.REMOVED);

        stop();
        start(8, "");
        backend.obeyStop(second);
        exit("z 3 1", 1);

        assertThat(awaitState("1.0", JobState.FAILED).reason()).startsWith("the node c aborted it");
    }

    private void submitDag(String text) throws IOException {
        Files.writeString(directory.resolve("flow.dag"), text);
        Submitter submitter = new Submitter(directory, Map.of(), InputStream.nullInputStream());
        pool().submit(DagFile.read("flow.dag", submitter, false, UnaryOperator.identity())
                .submission(0, false));
    }

    private WorkflowView.Node node(String name) {
        return pool().workflow(1).nodes().stream()
                .filter(node -> node.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private List<JobView> running() {
        return backend.running.keySet().stream().map(this::job).toList();
    }

    private void awaitRunning(String... arguments) {
        eventually(
                () -> assertThat(running()).map(WorkflowRulesTest::argumentsOf).containsExactlyInAnyOrder(arguments));
    }

    private String idOf(String arguments) {
        eventually(
                () -> assertThat(running()).map(WorkflowRulesTest::argumentsOf).contains(arguments));
        return running().stream()
                .filter(job -> argumentsOf(job).equals(arguments))
                .findFirst()
                .orElseThrow()
                .id()
                .toString();
    }

    private void exit(String arguments, int status) {
        backend.exit(idOf(arguments), status);
    }

    private static String argumentsOf(JobView job) {
        return String.join(" ", job.argv());
    }
}
