package dev.dunlin.pool.workflow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowOrder;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.store.JobRecords;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * How far a workflow has come, by DAGMan's rules. It is never stored: each of its submissions says what it is for, so
 * {@link #replay} finds it again. That is why a crash can neither lose a node nor run one twice.
 */
final class WorkflowProgress {
    /** How the reason ends of a job that its halted workflow has removed. */
    static final String IS_ENDING = " is ending";

    /** DAGMan's values of {@code $RETURN} for a job without an exit status. */
    private static final int NOT_SUBMITTED = -1_001;

    private static final int REMOVED = -1_002;
    private static final int AFTER_FAILED_PRE = -1_004;

    private static final Comparator<NodeProgress> TURN = Comparator.<NodeProgress>comparingInt(
                    ready -> -ready.node.priority())
            .thenComparingInt(ready -> ready.index);

    final Workflow workflow;
    final WorkflowOrder order;
    final List<NodeProgress> nodes = new ArrayList<>();
    private final Map<String, NodeProgress> byName = new HashMap<>();
    private final int[] openParents;
    private final Map<WorkflowStep.Part, NavigableSet<NodeProgress>> ready = new EnumMap<>(WorkflowStep.Part.class);
    private final Map<WorkflowStep.Part, Set<NodeProgress>> active = new EnumMap<>(WorkflowStep.Part.class);
    private final Map<String, Integer> activeByCategory = new HashMap<>();

    /** The ready jobs that have found their category full. */
    private final Map<String, NavigableSet<NodeProgress>> parked = new HashMap<>();

    /** Nodes whose parents are done, and that have yet to begin. A chain of NOOP nodes may be of any length. */
    private final Deque<NodeProgress> unblocked = new ArrayDeque<>();

    private @Nullable NodeProgress finalNode;
    private int run;
    private int done;
    private int failed;
    private @Nullable NodeProgress abortedBy;
    private boolean removed;

    private WorkflowProgress(Workflow workflow) {
        this.workflow = workflow;
        order = new WorkflowOrder(workflow);
        openParents = new int[workflow.edges().size()];
        for (Workflow.Node node : workflow.nodes()) {
            NodeProgress progress = new NodeProgress(nodes.size(), node);
            progress.phase = node.done() ? NodeProgress.Phase.DONE : NodeProgress.Phase.BLOCKED;
            nodes.add(progress);
            byName.put(node.name(), progress);
            finalNode = node.isFinal() ? progress : finalNode;
        }
        restart(0);
    }

    /** @param own the job that stands for the workflow */
    static WorkflowProgress replay(PoolJob own, JobRecords records) {
        long number = own.id().submission();
        WorkflowProgress progress = new WorkflowProgress(records.workflow(number));
        List<PoolJob> jobs = new ArrayList<>();
        records.stepsOf(number, (job, version) -> {
            if (!jobs.isEmpty() && jobs.get(0).id().submission() != job.id().submission()) {
                progress.replay(jobs);
                jobs.clear();
            }
            return jobs.add(job);
        });
        if (!jobs.isEmpty()) {
            progress.replay(jobs);
        }
        if (!own.state().isFinal() && progress.run != own.status().failures()) {
            progress.restart(own.status().failures());
        }
        progress.removed = own.state() == JobState.REMOVED || own.status().next() == JobState.REMOVED;
        return progress;
    }

    private void replay(List<PoolJob> jobs) {
        WorkflowStep step = requireNonNull(jobs.get(0).submission().step());
        if (step.part() == WorkflowStep.Part.HOLD) {
            return;
        }
        if (step.run() != run) {
            restart(step.run());
        }
        NodeProgress node = named(step.node()).orElseThrow();
        move(node, NodeProgress.Phase.ACTIVE, step.part());
        node.retry = step.retry();
        submitted(node, jobs.get(jobs.size() - 1).id());
        if (jobs.stream().allMatch(job -> job.state().isFinal())) {
            ended(
                    node,
                    jobs.stream()
                            .filter(job -> job.state() != JobState.SUCCEEDED)
                            .min(PoolJob.FIRST_TO_GO_WRONG)
                            .orElse(null));
        }
    }

    /** Begins a run in which every node that is not done starts afresh. */
    private void restart(int newRun) {
        run = newRun;
        abortedBy = null;
        failed = 0;
        done = 0;
        activeByCategory.clear();
        parked.clear();
        for (WorkflowStep.Part part : WorkflowStep.Part.values()) {
            ready.put(part, new TreeSet<>(TURN));
            active.put(part, new LinkedHashSet<>());
        }
        Arrays.setAll(openParents, edge -> workflow.edges().get(edge).parents().size());
        for (NodeProgress node : nodes) {
            node.openEdges = order.edgesInto(node.index).size();
            if (node.phase != NodeProgress.Phase.DONE || node.node.isFinal()) {
                node.phase = NodeProgress.Phase.BLOCKED;
                node.retry = 0;
                node.submission = 0;
            }
            if (node.openEdges == 0 && !node.node.isFinal()) {
                unblocked.add(node);
            }
        }
        nodes.stream().filter(node -> node.phase == NodeProgress.Phase.DONE).forEach(node -> finish(node, true));
        beginUnblocked();
    }

    Optional<NodeProgress> named(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    int run() {
        return run;
    }

    int done() {
        return done;
    }

    int failed() {
        return failed;
    }

    List<NodeProgress> active() {
        return active.values().stream().flatMap(Set::stream).toList();
    }

    int activeCount() {
        return active.values().stream().mapToInt(Set::size).sum();
    }

    @Nullable
    NodeProgress abortedBy() {
        return abortedBy;
    }

    @Nullable
    NodeProgress finalNode() {
        return finalNode;
    }

    void remove() {
        removed = true;
    }

    /** Whether nothing more is to start but the final node. */
    boolean isHalted() {
        return removed || abortedBy != null;
    }

    /** DAGMan's {@code $DAG_STATUS}. */
    int status() {
        return removed ? 4 : abortedBy != null ? 3 : failed > 0 ? 2 : 0;
    }

    /** Starts the final node once all else is over. Returns whether the whole workflow is. */
    boolean isOver() {
        boolean othersAreOver =
                activeCount() == 0 && (isHalted() || ready.values().stream().allMatch(Set::isEmpty));
        if (othersAreOver && finalNode != null && finalNode.phase == NodeProgress.Phase.BLOCKED) {
            begin(finalNode);
        }
        return othersAreOver
                && (finalNode == null
                        || finalNode.phase == NodeProgress.Phase.DONE
                        || finalNode.phase == NodeProgress.Phase.FAILED);
    }

    /** Makes at most so many ready parts of one kind active, as far as the throttles allow, and returns their nodes. */
    List<NodeProgress> take(WorkflowStep.Part part, int most) {
        Workflow.Throttles throttles = workflow.throttles();
        int cap = part == WorkflowStep.Part.JOB
                ? throttles.nodes()
                : part == WorkflowStep.Part.PRE ? throttles.preScripts() : throttles.postScripts();
        NavigableSet<NodeProgress> waiting = requireNonNull(ready.get(part));
        List<NodeProgress> taken = new ArrayList<>();
        if (isHalted()) {
            waiting.removeIf(node -> !node.node.isFinal());
        }
        while (taken.size() < most
                && requireNonNull(active.get(part)).size() < Math.max(1, cap)
                && !waiting.isEmpty()) {
            NodeProgress node = requireNonNull(waiting.pollFirst());
            String category = part == WorkflowStep.Part.JOB ? node.node.category() : null;
            if (category != null
                    && activeByCategory.getOrDefault(category, 0)
                            >= Math.max(1, workflow.categories().getOrDefault(category, Integer.MAX_VALUE))) {
                parked.computeIfAbsent(category, unused -> new TreeSet<>(TURN)).add(node);
            } else {
                move(node, NodeProgress.Phase.ACTIVE, part);
                node.submission = 0;
                taken.add(node);
            }
        }
        return taken;
    }

    /** For a part that was taken, and is not submitted after all. */
    void putBack(NodeProgress node) {
        move(node, NodeProgress.Phase.READY, node.part);
    }

    void submitted(NodeProgress node, JobId last) {
        node.submission = last.submission();
        node.notBefore = null;
        node.jobId = node.part == WorkflowStep.Part.JOB ? last.toString() : node.jobId;
    }

    /** @param wrong the first of the part's jobs to have gone wrong; null if all have succeeded */
    void ended(NodeProgress node, @Nullable PoolJob wrong) {
        int status = wrong == null ? 0 : returnOf(wrong);
        node.failure = wrong == null
                ? ""
                : (node.part == WorkflowStep.Part.JOB ? "job " : "its " + node.part + " script, job ") + wrong.id()
                        + ": " + wrong.status().reason();
        Workflow.Script script = node.node.scripts().get(node.part);
        if (wrong != null && wasStopped(node, wrong)) {
            // It has not failed by its own doing, and a halted workflow will not take it again.
            putBack(node);
        } else if (script != null && wrong != null && Objects.equals(script.deferCode(), status)) {
            node.notBefore = requireNonNull(wrong.status().ended()).toEpochMilli() + 1_000L * script.deferSeconds();
            putBack(node);
        } else {
            after(node, node.part, status);
        }
        beginUnblocked();
    }

    /** A replay goes by the order of submission, so it may meet a stopped job before the node that aborted. */
    private boolean wasStopped(NodeProgress node, PoolJob wrong) {
        return wrong.state() == JobState.REMOVED
                && !node.node.isFinal()
                && (isHalted() || wrong.status().reason().endsWith(IS_ENDING));
    }

    private void after(NodeProgress node, WorkflowStep.Part part, int status) {
        boolean hasPost = node.node.has(WorkflowStep.Part.POST);
        Workflow.Abort abort = node.node.abort();
        node.preReturn = part == WorkflowStep.Part.PRE ? status : node.preReturn;
        node.jobReturn = part == WorkflowStep.Part.JOB
                ? status
                : part == WorkflowStep.Part.PRE ? AFTER_FAILED_PRE : node.jobReturn;
        if (abort != null && abort.on() == status && (part != WorkflowStep.Part.JOB || !hasPost)) {
            abortedBy = abortedBy == null ? node : abortedBy;
            // A node that aborts with its success has done its work only if nothing of it was still to come.
            finish(node, status == 0 && part != WorkflowStep.Part.PRE);
        } else if (part == WorkflowStep.Part.PRE && Objects.equals(node.node.preSkip(), status)) {
            finish(node, true);
        } else if (part == WorkflowStep.Part.PRE && status == 0) {
            beginJob(node);
        } else if (hasPost
                && (part == WorkflowStep.Part.JOB
                        || (part == WorkflowStep.Part.PRE
                                && workflow.throttles().alwaysRunsPost()))) {
            move(node, NodeProgress.Phase.READY, WorkflowStep.Part.POST);
        } else if (status != 0 && node.retry < node.node.retries() && !Objects.equals(node.node.unlessExit(), status)) {
            node.retry++;
            begin(node);
        } else {
            finish(node, status == 0);
        }
    }

    private void begin(NodeProgress node) {
        node.preReturn = -1;
        if (node.node.has(WorkflowStep.Part.PRE)) {
            move(node, NodeProgress.Phase.READY, WorkflowStep.Part.PRE);
        } else {
            beginJob(node);
        }
    }

    private void beginJob(NodeProgress node) {
        if (node.node.noop()) {
            after(node, WorkflowStep.Part.JOB, 0);
        } else {
            move(node, NodeProgress.Phase.READY, WorkflowStep.Part.JOB);
        }
    }

    private void finish(NodeProgress node, boolean succeeded) {
        move(node, succeeded ? NodeProgress.Phase.DONE : NodeProgress.Phase.FAILED, node.part);
        done += succeeded ? 1 : 0;
        failed += succeeded ? 0 : 1;
        for (int place : order.edgesFrom(node.index)) {
            Workflow.Edge edge = workflow.edges().get(place);
            if ((succeeded || edge.weak()) && --openParents[place] == 0) {
                edge.children().stream()
                        .map(nodes::get)
                        .filter(child -> --child.openEdges == 0)
                        .forEach(unblocked::add);
            }
        }
    }

    private void beginUnblocked() {
        for (NodeProgress node = unblocked.poll(); node != null; node = unblocked.poll()) {
            if (node.phase == NodeProgress.Phase.BLOCKED && !isHalted()) {
                begin(node);
            }
        }
    }

    private void move(NodeProgress node, NodeProgress.Phase phase, WorkflowStep.Part part) {
        String category = node.node.category();
        requireNonNull(ready.get(node.part)).remove(node);
        if (requireNonNull(active.get(node.part)).remove(node)
                && category != null
                && node.part == WorkflowStep.Part.JOB) {
            activeByCategory.merge(category, -1, Integer::sum);
            Optional.ofNullable(parked.get(category))
                    .map(NavigableSet::pollFirst)
                    .ifPresent(requireNonNull(ready.get(WorkflowStep.Part.JOB))::add);
        }
        node.phase = phase;
        node.part = part;
        if (phase == NodeProgress.Phase.READY) {
            requireNonNull(ready.get(part)).add(node);
        } else if (phase == NodeProgress.Phase.ACTIVE) {
            requireNonNull(active.get(part)).add(node);
            if (category != null && part == WorkflowStep.Part.JOB) {
                activeByCategory.merge(category, 1, Integer::sum);
            }
        }
    }

    private static int returnOf(PoolJob wrong) {
        Status.Result result = wrong.status().result();
        if (wrong.state() == JobState.REMOVED || result == null) {
            return wrong.state() == JobState.REMOVED ? REMOVED : NOT_SUBMITTED;
        }
        Integer signal = result.signal();
        Integer code = result.exitCode();
        // A job may fail for its limits or its success_exit_code though it exits with 0.
        return signal != null ? -signal : code == null ? NOT_SUBMITTED : Math.max(1, code);
    }
}
