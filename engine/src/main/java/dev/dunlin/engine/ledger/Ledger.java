package dev.dunlin.engine.ledger;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Task;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The one place where tasks are charged to nodes and released from them.
 *
 * <p>Between rounds it takes the host's word for what is so. During a round, placements are tentative: they can be
 * undone to any {@link #mark} until {@link #commit}. A task is always released with the very figures that it was
 * charged with, whatever has happened to its node meanwhile.
 */
public final class Ledger {
    /** Hears of changes, so that what is derived from the ledger can keep up. */
    public interface Observer {
        void shapeAdded(int shape);

        void shapeRemoved(int shape);

        void counted(int shape, int node, int change);
    }

    private Nodes nodes = new Nodes();
    private Shapes shapes = new Shapes();
    private Tasks tasks = new Tasks();
    private Backlog backlog = new Backlog(tasks);
    private Volumes volumes = new Volumes();
    private Chains tasksByNode = new Chains();
    private Chains placedByShape = new Chains();
    private Strays strays = new Strays();

    /** Pairs of a task and the node that it had before a tentative change. */
    private final IntArrayList undoLog = new IntArrayList();

    private @Nullable Observer observer;

    public Ledger copy() {
        Ledger copy = new Ledger();
        copy.nodes = nodes.copy();
        copy.shapes = shapes.copy();
        copy.tasks = tasks.copy();
        copy.backlog = backlog.copy(copy.tasks);
        copy.volumes = volumes.copy();
        copy.tasksByNode = tasksByNode.copy();
        copy.placedByShape = placedByShape.copy();
        copy.strays = strays.copy();
        return copy;
    }

    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    public Nodes nodes() {
        return nodes;
    }

    public Shapes shapes() {
        return shapes;
    }

    public Tasks tasks() {
        return tasks;
    }

    public Backlog backlog() {
        return backlog;
    }

    public Volumes volumes() {
        return volumes;
    }

    public Demand demandOf(int task) {
        return shapes.demand(tasks.shape(task));
    }

    public Task describe(int task) {
        Task plain = Task.of(tasks.id(task), demandOf(task).shape()).withPriority(tasks.priority(task));
        return tasks.isDaemon(task) ? plain.marked(Task.Mark.DAEMON) : plain;
    }

    /** Null while the task waits. */
    public @Nullable Placement placementOf(int task) {
        int node = tasks.node(task);
        if (node == Nodes.NONE) {
            return strays.get(task);
        }
        return new Placement(tasks.id(task), nodes.name(node), volumes.chosenFor(demandOf(task)), Placement.NO_DEVICE);
    }

    /** The task placed on the node most recently, or {@link Tasks#NONE}. */
    public int lastOn(int node) {
        return tasksByNode.last(node);
    }

    /** The task placed on the same node just before this one, or {@link Tasks#NONE}. */
    public int placedBefore(int task) {
        return tasksByNode.previous(task);
    }

    /** Calls back once for each placed task of the shape. */
    public void forEachNodeOf(int shape, IntConsumer action) {
        for (int task = placedByShape.first(shape); task != Chains.END; task = placedByShape.next(task)) {
            action.accept(tasks.node(task));
        }
    }

    public void putNode(Node description) {
        nodes.put(description);
        for (int task : strays.on(description.name())) {
            settle(task, requireNonNull(strays.remove(task)));
        }
    }

    /**
     * The node's tasks stay placed, uncharged but holding their claims' volumes, until they end or a node of that name
     * joins.
     */
    public void removeNode(String name) {
        int node = nodes.numberOf(name);
        if (node == Nodes.NONE) {
            return;
        }
        // The last node takes over the number; its tasks step off meanwhile.
        int last = nodes.count() - 1;
        Node renumbered = nodes.get(last);
        setAside(node);
        setAside(last);
        nodes.remove(node);
        if (node != last) {
            putNode(renumbered);
        }
    }

    /** Adds a waiting task. A known task takes the new description and stays where it is. */
    public void submit(Task description) {
        int task = tasks.add(description.id());
        if (task != Tasks.NONE) {
            setDescription(task, description);
            backlog.add(task);
            return;
        }
        task = tasks.numberOf(description.id());
        Placement placement = placementOf(task);
        if (placement == null) {
            redescribe(task, description);
            backlog.add(task);
        } else {
            report(description, placement);
        }
    }

    /** Records that a task runs on a node, whether or not it fits and whether or not the node is known. */
    public void report(Task description, Placement placement) {
        int task = tasks.add(description.id());
        if (task != Tasks.NONE) {
            setDescription(task, description);
        } else {
            task = tasks.numberOf(description.id());
            redescribe(task, description);
        }
        volumes.bind(demandOf(task), placement.node(), placement.volumes());
        settle(task, placement);
    }

    /** Returns a task to its old place in its line. */
    public void requeue(String id) {
        int task = tasks.numberOf(id);
        if (task != Tasks.NONE) {
            withdraw(task);
            backlog.add(task);
        }
    }

    public void end(String id) {
        int task = tasks.numberOf(id);
        if (task != Tasks.NONE) {
            withdraw(task);
            releaseShape(tasks.shape(task));
            tasks.remove(task);
        }
    }

    /** Tentatively places a waiting task. The caller has checked that it fits. */
    public void place(int task, int node, Map<String, String> chosenVolumes) {
        undoLog.add(task);
        undoLog.add(Nodes.NONE);
        volumes.bind(demandOf(task), nodes.name(node), chosenVolumes);
        charge(task, node);
    }

    /** Tentatively takes a task off its node. It must have no volume claims, whose outcome an undo cannot restore. */
    public void lift(int task) {
        undoLog.add(task);
        undoLog.add(tasks.node(task));
        release(task);
    }

    public int mark() {
        return undoLog.size();
    }

    public void undoTo(int mark) {
        while (undoLog.size() > mark) {
            int node = undoLog.popInt();
            int task = undoLog.popInt();
            if (node == Nodes.NONE) {
                release(task);
                volumes.unbind(demandOf(task));
            } else {
                charge(task, node);
            }
        }
    }

    /** Makes the tentative placements final and returns them in the order in which they were first made. */
    public List<Placement> commit() {
        List<Placement> placements = new ArrayList<>(undoLog.size() / 2);
        for (int entry = 0; entry < undoLog.size(); entry += 2) {
            int task = undoLog.getInt(entry);
            if (backlog.lineOf(task) != Backlog.NONE && tasks.node(task) != Nodes.NONE) {
                backlog.remove(task);
                placements.add(requireNonNull(placementOf(task)));
            }
        }
        undoLog.clear();
        return placements;
    }

    private void setDescription(int task, Task description) {
        int shape = shapes.acquire(description.shape(), nodes);
        tasks.describe(task, shape, description);
        if (observer != null && shapes.users(shape) == 1) {
            observer.shapeAdded(shape);
        }
    }

    /** Leaves the task in no line and on no node. */
    private void redescribe(int task, Task description) {
        withdraw(task);
        int oldShape = tasks.shape(task);
        setDescription(task, description);
        releaseShape(oldShape);
    }

    private void releaseShape(int shape) {
        if (observer != null && shapes.users(shape) == 1) {
            observer.shapeRemoved(shape);
        }
        shapes.release(shape);
    }

    private void settle(int task, Placement placement) {
        int node = nodes.numberOf(placement.node());
        if (node == Nodes.NONE) {
            strays.put(task, placement);
        } else {
            charge(task, node);
        }
    }

    private void withdraw(int task) {
        if (tasks.node(task) != Nodes.NONE) {
            release(task);
        } else if (strays.remove(task) == null) {
            backlog.remove(task);
            return;
        }
        volumes.unbind(demandOf(task));
    }

    private void setAside(int node) {
        for (int task = lastOn(node); task != Tasks.NONE; task = lastOn(node)) {
            strays.put(task, requireNonNull(placementOf(task)));
            release(task);
        }
    }

    private void charge(int task, int node) {
        Demand demand = demandOf(task);
        tasks.setNode(task, node);
        tasksByNode.append(node, task);
        placedByShape.append(tasks.shape(task), task);
        count(task, demand, node, 1);
    }

    private void release(int task) {
        Demand demand = demandOf(task);
        int node = tasks.node(task);
        tasks.setNode(task, Nodes.NONE);
        tasksByNode.remove(node, task);
        placedByShape.remove(tasks.shape(task), task);
        count(task, demand, node, -1);
    }

    private void count(int task, Demand demand, int node, int change) {
        for (int entry = 0; entry < demand.size(); entry++) {
            long amount = entry < demand.requested()
                    ? change * demand.amount(entry)
                    : volumes.countUser(demand, entry, node, change);
            nodes.charge(demand.column(entry), node, amount);
        }
        if (!tasks.isDaemon(task)) {
            nodes.countWorkload(node, change);
        }
        if (observer != null) {
            observer.counted(tasks.shape(task), node, change);
        }
    }
}
