package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.JobState;
import java.nio.file.Files;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointsIT extends OnFlock {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEvictedJobGoesOnFromItsLastCheckpoint(boolean away) throws Exception {
        Peer own = pool("home");
        own.awaitUp();
        if (away) {
            join(own, pool("lender"), 60);
        }
        submit("""
                echo step >> state; echo start >> %1$s/starts
                [ $(wc -l < state) -lt 3 ] && exit 85
                [ -e %1$s/stopped ] && cp state result && exit
                echo unsaved >> state; echo now > %1$s/stopped; exec sleep 600""".formatted(scratch), (away ? AWAY : "") + """
                should_transfer_files = YES
                checkpoint_exit_code = 85
                transfer_checkpoint_files = state
                transfer_output_files = result
                output = out
                queue""");
        awaitFile("tmp/stopped");

        dunlin("requeue", "1").succeeds();

        assertThat(awaitState("1.0", JobState.SUCCEEDED).attempts()).isEqualTo(2);
        assertThat(directory.resolve("result")).hasContent("step\nstep\nstep\n");
        assertThat(Files.readAllLines(scratch.resolve("starts"))).hasSize(4);
    }
}
