package dev.dunlin.pool.execution;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The pool's side of one account's connection to the backend. */
public final class SupervisorSession implements Backend.Listener {
    /** What the pool does about the backend's news. All of it runs on the loop. */
    interface Handler {
        void resume(SupervisorSession session, Set<Attempt> known);

        void vacated(SupervisorSession session, Attempt attempt);

        void ended(SupervisorSession session, Outcome outcome);

        void measured(SupervisorSession session, Backend.Use use);

        void unavailable(SupervisorSession session, String cause);

        void delivered(long append);
    }

    final String account;
    /** The attempts that this process began and has never sent, which therefore cannot be running. */
    final Set<Attempt> unsent = new HashSet<>();

    private final Executor loop;
    private final Handler handler;
    private final Deque<BackendCommand.Append> appends = new ArrayDeque<>();
    private final Map<Long, List<Runnable>> awaited = new HashMap<>();
    private @Nullable Consumer<BackendCommand> commands;

    SupervisorSession(String account, Executor loop, Handler handler) {
        this.account = account;
        this.loop = loop;
        this.handler = handler;
    }

    /** Without a connection the command is dropped, since the next connection is told all that it lacks. */
    public void send(BackendCommand command) {
        if (commands != null) {
            commands.accept(command);
            if (command instanceof BackendCommand.Start start) {
                unsent.remove(start.attempt());
            }
        }
    }

    void append(BackendCommand.Append append) {
        appends.add(append);
        send(append);
    }

    /** Runs once the event logs have all that has been stored so far. */
    public void whenLogsWritten(Runnable action) {
        if (appends.isEmpty()) {
            action.run();
        } else {
            awaited.computeIfAbsent(appends.getLast().id(), unused -> new ArrayList<>())
                    .add(action);
        }
    }

    @Override
    public void connected(Consumer<BackendCommand> newCommands, Set<Attempt> known, long lastAppended) {
        loop.execute(() -> {
            commands = newCommands;
            deliveredUpTo(lastAppended);
            appends.forEach(this::send);
            handler.resume(this, known);
        });
    }

    @Override
    public void ended(Outcome outcome) {
        loop.execute(() -> handler.ended(this, outcome));
    }

    @Override
    public void vacated(Attempt attempt) {
        loop.execute(() -> handler.vacated(this, attempt));
    }

    @Override
    public void measured(Backend.Use use) {
        loop.execute(() -> handler.measured(this, use));
    }

    @Override
    public void appended(long id) {
        loop.execute(() -> deliveredUpTo(id));
    }

    @Override
    public void unavailable(String cause) {
        loop.execute(() -> {
            commands = null;
            handler.unavailable(this, cause);
        });
    }

    private void deliveredUpTo(long id) {
        for (boolean more = appends.stream().anyMatch(append -> append.id() == id); more; ) {
            long first = appends.remove().id();
            handler.delivered(first);
            Optional.ofNullable(awaited.remove(first)).ifPresent(actions -> actions.forEach(Runnable::run));
            more = first != id;
        }
    }
}
