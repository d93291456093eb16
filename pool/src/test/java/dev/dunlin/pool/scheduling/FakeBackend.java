package dev.dunlin.pool.scheduling;

import static org.awaitility.Awaitility.await;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Runs nothing: a test says when each task ends. It outlives the pools that connect to it, as a real one does. */
final class FakeBackend implements Backend {
    final Map<String, BackendCommand.Start> running = new ConcurrentHashMap<>();
    final Set<String> stopping = ConcurrentHashMap.newKeySet();
    final List<Attempt> started = new CopyOnWriteArrayList<>();
    final List<String> log = new CopyOnWriteArrayList<>();
    volatile boolean ignoresCommands;

    private volatile Listener listener;
    private long lastAppended;

    @Override
    public void connect(String account, Listener newListener) {
        listener = newListener;
        newListener.connected(
                this::obey,
                running.values().stream().map(BackendCommand.Start::attempt).collect(Collectors.toSet()),
                lastAppended);
    }

    /** As a new supervisor does that finds its predecessor's records. */
    void reconnect() {
        connect("", listener);
    }

    void end(String task, Outcome.Cause cause, int exitCode) {
        end(task, cause, exitCode, 0);
    }

    void end(String task, Outcome.Cause cause, int exitCode, long peakBytes) {
        await().until(() -> running.containsKey(task));
        stopping.remove(task);
        long now = System.currentTimeMillis();
        listener.ended(
                new Outcome(running.remove(task).attempt(), cause, exitCode, null, now, now, peakBytes, 0, 0, ""));
    }

    void exit(String task, int exitCode) {
        end(task, Outcome.Cause.EXITED, exitCode);
    }

    void obeyStop(String task) {
        await().until(() -> stopping.contains(task));
        end(task, Outcome.Cause.STOPPED, 143);
    }

    @Override
    public void close() {}

    private void obey(BackendCommand order) {
        if (order instanceof BackendCommand.Append append) {
            log.addAll(append.text().lines().toList());
            lastAppended = append.id();
            listener.appended(append.id());
        } else if (!ignoresCommands && order instanceof BackendCommand.Start start) {
            started.add(start.attempt());
            running.put(start.attempt().task(), start);
        } else if (!ignoresCommands && order instanceof BackendCommand.Stop stop) {
            stopping.add(stop.attempt().task());
        }
    }
}
