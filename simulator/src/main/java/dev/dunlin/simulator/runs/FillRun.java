package dev.dunlin.simulator.runs;

import static dev.dunlin.engine.cluster.Resources.WHOLE_DEVICE;

import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.simulator.runs.FillFigures.Size;
import dev.dunlin.simulator.workloads.FillWorkload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntConsumer;

/** Offers pods that never end to an engine. No time passes. */
final class FillRun {
    private static final int CURVE_POINTS = 300;

    private final FillWorkload workload;
    private final String policy;
    private final Engine engine;
    private final Set<String> placed = new HashSet<>();
    private final LeftWaiting.Tally notPlaced = new LeftWaiting.Tally();

    FillRun(FillWorkload workload, NamedPolicy policy) {
        this.workload = workload;
        this.policy = policy.name();
        this.engine = new Engine(policy.policy());
    }

    FillFigures run(IntConsumer progress) {
        workload.nodes().forEach(node -> engine.apply(new Event.NodeUpdated(node)));
        int perRound = switch (workload.arrivals()) {
            case BATCH -> workload.size();
            case ONE_AT_A_TIME -> 1;
        };
        for (int done = 0; done < workload.size(); done += perRound) {
            offer(workload.tasks().subList(done, done + perRound));
            progress.accept(done + perRound);
        }
        List<Point> curve = curve();
        return new FillFigures(
                policy,
                placed.size(),
                curve.get(curve.size() - 1).y(),
                allocated(Resources.CPU),
                allocated(Resources.MEMORY),
                sizes(),
                notPlaced.commonestFirst(),
                curve);
    }

    private void offer(List<Task> tasks) {
        tasks.forEach(task -> engine.apply(new Event.TaskSubmitted(task)));
        Decisions decisions = engine.roundWithoutReasons(Instant.EPOCH);
        decisions.placements().forEach(placement -> placed.add(placement.task()));
        if (decisions.placements().size() == tasks.size()) {
            return;
        }
        Map<String, Reason> reasons = engine.reasons();
        for (Task task : tasks) {
            if (!placed.contains(task.id())) {
                notPlaced.add(task.id(), reasons.get(task.id()));
                engine.apply(new Event.TaskEnded(task.id()));
            }
        }
    }

    private double allocated(String resource) {
        double capacity = workload.nodes().stream()
                .mapToDouble(node -> node.capacity().get(resource))
                .sum();
        double held = workload.tasks().stream()
                .filter(task -> placed.contains(task.id()))
                .mapToDouble(task -> task.shape().request().get(resource))
                .sum();
        return capacity == 0 ? 0 : held / capacity;
    }

    private List<Point> curve() {
        double capacity = (double) workload.gpus() * WHOLE_DEVICE;
        int stride = 1 + workload.size() / CURVE_POINTS;
        List<Point> curve = new ArrayList<>(List.of(new Point(0, 0)));
        long asked = 0;
        long held = 0;
        for (int count = 1; count <= workload.size(); count++) {
            Task task = workload.tasks().get(count - 1);
            long thousandths = FillWorkload.gpuThousandths(task);
            asked += thousandths;
            held += placed.contains(task.id()) ? thousandths : 0;
            if (count % stride == 0 || count == workload.size()) {
                curve.add(new Point(asked / capacity, held / capacity));
            }
        }
        return List.copyOf(curve);
    }

    private List<Size> sizes() {
        SortedMap<Long, Size> sizes = new TreeMap<>();
        for (Task task : workload.tasks()) {
            long thousandths = FillWorkload.gpuThousandths(task);
            boolean isShare = thousandths % WHOLE_DEVICE != 0;
            // All shares are one size, between no GPU and one.
            sizes.merge(
                    isShare ? 1 : thousandths,
                    new Size((int) (thousandths / WHOLE_DEVICE), isShare, 1, placed.contains(task.id()) ? 1 : 0),
                    (all, one) -> new Size(all.gpus(), isShare, all.offered() + 1, all.placed() + one.placed()));
        }
        return List.copyOf(sizes.values());
    }
}
