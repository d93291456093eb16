package dev.dunlin.console;

import io.micrometer.core.instrument.MeterRegistry;

/** What a host shows to its console. Any thread may ask. */
public interface Monitored {
    /** False if only a restart would help. */
    boolean isAlive();

    /** Whether it can do its work now, or could if it were the leader. */
    boolean isReady();

    void bindTo(MeterRegistry registry);
}
