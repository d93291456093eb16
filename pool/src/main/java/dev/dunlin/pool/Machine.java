package dev.dunlin.pool;

import com.sun.management.OperatingSystemMXBean;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import java.lang.management.ManagementFactory;

/** This machine as a node. */
public final class Machine {
    private Machine() {}

    /** The cores and memory that this process may use, which inside a container are the container's. */
    public static Node discover() {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        return Node.of("local", Resources.of(1000L * system.getAvailableProcessors(), system.getTotalMemorySize()));
    }
}
