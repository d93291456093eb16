package dev.dunlin.cli.shims;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShimsTest {
    @Test
    void commandsThatWriteTheScriptsAtOnceDoNotTakeEachOthersForAnotherProgram(@TempDir Path home) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        Object launcher = System.getProperties().putIfAbsent("dunlin.launcher", "dunlin");
        try {
            for (int attempt = 0; attempt < 300; attempt++) {
                Path directory = home.resolve("shims-" + attempt);
                Callable<Object> write = Executors.callable(() -> Shims.write(Shims.named("slurm"), directory));
                for (Future<Object> writer : threads.invokeAll(Collections.nCopies(4, write))) {
                    writer.get();
                }
                assertThat(directory.resolve("sbatch")).isExecutable();
            }
        } finally {
            threads.shutdownNow();
            if (launcher == null) {
                System.clearProperty("dunlin.launcher");
            }
        }
    }
}
