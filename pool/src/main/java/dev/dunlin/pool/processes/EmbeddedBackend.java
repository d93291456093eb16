package dev.dunlin.pool.processes;

import dev.dunlin.runtime.backend.Backend;
import java.io.IOException;
import java.nio.file.Path;

/** Runs tasks as children of this process and with its rights, so they do not outlive it. */
public final class EmbeddedBackend implements Backend {
    private final Supervisor supervisor;

    /** @param home where it keeps output */
    public EmbeddedBackend(Path home, Path temporary) throws IOException {
        supervisor = new Supervisor(home, temporary, Cgroups.find(), false);
        supervisor.begin();
    }

    @Override
    public void connect(String account, Listener listener) {
        supervisor.attach(listener, supervisor::obey);
    }

    @Override
    public void close() {
        try {
            supervisor.close();
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }
}
