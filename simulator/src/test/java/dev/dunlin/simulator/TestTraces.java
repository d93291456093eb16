package dev.dunlin.simulator;

import dev.dunlin.simulator.workloads.FillWorkload;
import dev.dunlin.simulator.workloads.TimedWorkload;
import dev.dunlin.simulator.workloads.TraceOptions;
import dev.dunlin.simulator.workloads.Traces;
import dev.dunlin.simulator.workloads.Workload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

/** The base of tests that write small traces and read them back. The files are called trace-1, trace-2 and so on. */
public abstract class TestTraces {
    protected static final String NODE_HEADER = "sn,cpu_milli,memory_mib,gpu,model\n";
    protected static final String POD_HEADER = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

    @TempDir
    protected Path folder;

    protected final TraceOptions options = new TraceOptions();

    /** A line of a log, for a job of user 1 that requested no time. */
    protected static String job(int number, int submitted, int seconds, int processors) {
        return "%d %d -1 %d %d -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n".formatted(number, submitted, seconds, processors);
    }

    protected TimedWorkload log(String... texts) {
        return (TimedWorkload) read(texts);
    }

    protected FillWorkload lists(String... texts) {
        return (FillWorkload) read(texts);
    }

    protected Workload read(String... texts) {
        List<String> files = new ArrayList<>();
        for (String text : texts) {
            try {
                files.add(Files.writeString(folder.resolve("trace-" + (files.size() + 1)), text)
                        .toString());
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        return Traces.read(files, options);
    }
}
