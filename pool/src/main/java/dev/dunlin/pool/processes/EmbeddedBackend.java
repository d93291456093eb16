package dev.dunlin.pool.processes;

import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.Order;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Runs tasks as children of this process and with its rights, so they do not outlive it. */
public final class EmbeddedBackend implements Backend {
    private final Supervisor supervisor;
    private final ExecutorService orders = Executors.newSingleThreadExecutor(work -> Supervisor.daemon("orders", work));

    /** @param home where it keeps output */
    public EmbeddedBackend(Path home, Path temporary) throws IOException {
        supervisor = new Supervisor(home, temporary, Cgroups.find(), false);
        supervisor.begin();
    }

    @Override
    public void connect(String account, Listener listener) {
        orders.execute(() -> supervisor.attach(listener, this::obey));
    }

    /** An append touches a user's file and answers the listener, neither of which the pool's loop may wait for. */
    private void obey(Order order) {
        if (order instanceof Order.Append) {
            orders.execute(() -> supervisor.obey(order));
        } else {
            supervisor.obey(order);
        }
    }

    @Override
    public void close() {
        orders.shutdown();
        try {
            orders.awaitTermination(10, TimeUnit.SECONDS);
            supervisor.close();
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }
}
