package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.dunlin.pool.machine.UnixAccounts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs jobs in an image made of BusyBox alone, with each real runtime. */
class ContainersIT extends OnLauncher {
    @ParameterizedTest
    @ValueSource(strings = {"podman", "apptainer"})
    void aJobRunsInItsImageAndLeavesNothingRunning(String runtime) throws Exception {
        serveWith(runtime);
        write("input", "from outside\n");

        Result result = dunlin(
                "run",
                "--image",
                "./image",
                "--env",
                "WORDS=a $b",
                "--",
                "sh",
                "-c",
                "cat /etc/marker input; echo \"$WORDS\"; echo made > made; exit 4");
        assertThat(result.out()).as(result.err()).isEqualTo("from inside\nfrom outside\na $b\n");
        assertThat(result.status()).isEqualTo(4);
        assertThat(directory.resolve("made")).hasContent("made");

        write("stubborn.sub", """
                shell = trap '' TERM; echo $$ > pid; exec sleep 600
                container_image = ./image
                getenv = true
                job_max_vacate_time = 1
                queue
                """.replace("$$", "$(DOLLAR)$(DOLLAR)"));
        dunlin("submit", "stubborn.sub").succeeds();
        ProcessHandle process = awaitProcessIn("pid");
        dunlin("remove", "2").succeeds();
        awaitEnd(process);

        assertThat(dunlin(
                                "run",
                                "--image",
                                "./image",
                                "--memory",
                                "150Mi",
                                "--",
                                "sh",
                                "-c",
                                "dd if=/dev/zero bs=400M count=1 | sleep 100")
                        .err())
                .contains("memory limit");
    }

    private void serveWith(String runtime) throws Exception {
        Result found = shell("[ $(id -u) = 0 ] && [ -x /bin/busybox ] && command -v " + runtime);
        assumeThat(found.status() == 0 || (System.getenv("CI") != null && UnixAccounts.uid() == 0))
                .as("needs root, BusyBox and " + runtime)
                .isTrue();
        found.succeeds();
        shell("""
                mkdir -p image/bin image/etc image/tmp image/proc image/dev image/sys && cp /bin/busybox image/bin/
                for name in sh cat sleep dd; do ln -s busybox image/bin/$name; done
                echo from inside > image/etc/marker
                """).succeeds();
        // The tests may themselves run in a container, whose root may not raise limits or take every capability.
        write("containers.conf", "[containers]\ndefault_ulimits = [\"nofile=1024:1024\", \"nproc=1024:1024\"]\n");
        environment.put("CONTAINERS_CONF", directory.resolve("containers.conf").toString());
        environment.put("APPTAINER_NO_PRIVS", "1");
        // Apptainer is preferred for a directory, so Podman is tried without it.
        environment.put(
                "PATH",
                Stream.of(System.getenv("PATH").split(":", -1))
                        .filter(place -> runtime.equals("apptainer") || !Files.exists(Path.of(place, "apptainer")))
                        .collect(Collectors.joining(":")));
        serve();
    }
}
