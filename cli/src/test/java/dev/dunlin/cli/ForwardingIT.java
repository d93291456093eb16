package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.JobState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Short commands that the home's server runs in place of a new Java. */
class ForwardingIT extends OnLauncher {
    /** After this, a command that starts Java fails. */
    private static final String NO_JAVA = "export DUNLIN_JAVA_OPTIONS=-XX:NoSuchOption; ";

    @Test
    void aJobGetsTheCallersDirectoryUmaskArgumentsAndEnvironment() throws Exception {
        serveCommands();
        writeScript("sub dir/show", "umask; pwd; printf '[%s]' \"$@\"");

        shell(NO_JAVA + "cd 'sub dir' && umask 027 && dunlin submit --output out -- ./show '' 'a\nb' 'é\\n' </dev/null")
                .succeeds();
        shell(NO_JAVA + "env -u PWD 'odd-name=1\n2' TMOUT=0.000001 POSIXLY_CORRECT=1 LC_ALL=nowhere"
                        + " dunlin submit --output env -- /usr/bin/env </dev/null")
                .succeeds();

        awaitState("1.0", JobState.SUCCEEDED);
        awaitState("2.0", JobState.SUCCEEDED);
        assertThat(Files.readString(directory.resolve("sub dir/out")))
                .isEqualTo("0027\n" + directory.toRealPath().resolve("sub dir") + "\n[][a\nb][é\\n]");
        assertThat(Files.readString(directory.resolve("env")))
                .contains("odd-name=1\n2\n", "LC_ALL=nowhere\n")
                .doesNotContain("DUNLIN_CALLER");
    }

    @Test
    void outputErrorsAndStatusAreThoseOfTheCommandsOwnProcess() throws Exception {
        serveCommands();
        dunlin("submit", "--hold", "--count", "500", "--", "echo", "é\\c%s\\0{}")
                .succeeds();

        for (String command : new String[] {
            "history -o json", "jobs 1 -o json | grep -F '%s'", "jobs 1.0 -o json", "jobs 9", "jobs --what"
        }) {
            // With another time zone the server declines.
            assertThat(shell(NO_JAVA + "dunlin " + command)).as(command).isEqualTo(shell("TZ=UTC0 dunlin " + command));
        }
        assertThat(shell(NO_JAVA + "dunlin jobs 1 -o json").out()).hasSizeGreaterThan(1 << 17);
        assertThat(shell(NO_JAVA + "dunlin jobs 1 -o json | head -c 1")).isEqualTo(new Result(0, "{", ""));
        assertThat(shell(NO_JAVA + "dunlin nodes >/dev/full"))
                .isEqualTo(new Result(1, "", "dunlin: cannot write to standard output\n"));
        assertThat(shell(NO_JAVA + "TZ=UTC0 dunlin jobs").err()).contains("NoSuchOption");
    }

    @Test
    void aScriptOnStandardInputArrivesWholeEvenIfTheServerThenDeclines() throws Exception {
        serveCommands();
        dunlin("shims", "slurm", "bin").succeeds();
        String body = "#SBATCH -o %j.out\n" + "# é \\ padding\n".repeat(10_000) + "printf '%s' ' a\\b '\n\n";
        write("plain", "#!/bin/sh\n" + body);
        write("waits", "#!/bin/sh\n#SBATCH --wait\n" + body + "exit 7");

        assertThat(shell(NO_JAVA + "cat plain | bin/sbatch").out()).isEqualTo("Submitted batch job 1\n");
        assertThat(shell("cat waits | bin/sbatch")).isEqualTo(new Result(7, "Submitted batch job 2\n", ""));

        awaitState("1.0", JobState.SUCCEEDED);
        assertThat(directory.resolve("1.out")).hasContent(" a\\b ");
        assertThat(directory.resolve("2.out")).hasContent(" a\\b ");
        assertThat(home).isDirectoryNotContaining("glob:**/input-*");
        String withNul = "printf '#!/bin/sh\\n\\0true\\n' | bin/sbatch";
        assertThat(shell(NO_JAVA + withNul)).isEqualTo(shell("export TZ=UTC0; " + withNul));
    }

    @Test
    void aScriptThatIsStillArrivingWhenTheServerStopsIsSubmitted() throws Exception {
        serveCommands();
        dunlin("shims", "slurm", "bin").succeeds();

        // More than a pipe holds, so sbatch is reading by the time that the server is stopped.
        Result result =
                shell("{ echo '#!/bin/sh'; yes '# padding' | head -n 20000; dunlin serve --stop >/dev/null 2>&1;"
                        + " echo 'echo whole'; } | bin/sbatch -o out");

        assertThat(result).isEqualTo(new Result(0, "Submitted batch job 1\n", ""));
        awaitState("1.0", JobState.SUCCEEDED);
        assertThat(directory.resolve("out")).hasContent("whole");
    }

    @Test
    void logsAndDirectoriesAreMadeUnderTheirSubmittersUmask() throws Exception {
        serveCommands();
        dunlin("shims", "slurm", "bin").succeeds();
        write("job.sub", "executable = /bin/true\nlog = $(mask).log\nqueue\n");

        for (String mask : List.of("000", "077", "002")) {
            shell("umask " + mask + "; dunlin submit job.sub mask=" + mask + " </dev/null && bin/sbatch -o " + mask
                            + "/logs/out --wrap true && dunlin wait")
                    .succeeds();
        }

        assertThat(shell("stat -c %a 000.log 077.log 002.log 000 077/logs 002 002/logs | xargs")
                        .out())
                .isEqualTo("666 600 664 777 700 775 775\n");
    }

    @Test
    void aShimPassesExportedShellOptionsOn() throws Exception {
        serveCommands();
        dunlin("shims", "slurm", "bin").succeeds();
        write("job", "#!/bin/bash\nfalse\necho went on\n");

        shell("bash -c 'set -e; export SHELLOPTS; bin/sbatch -o out job'").succeeds();

        awaitState("1.0", JobState.FAILED);
        assertThat(directory.resolve("out")).isEmptyFile();
    }

    @Test
    void theServerSaysNothingToOneWithoutItsSecret() throws Exception {
        serveCommands();
        String[] words = Files.readString(home.resolve("commands")).strip().split(" ", -1);

        // The real script, with only the secret changed.
        Files.writeString(home.resolve("commands"), String.join(" ", words[0], words[1], "guess", words[3]) + "\n");

        assertThat(shell(NO_JAVA + "dunlin jobs").err()).contains("NoSuchOption");
    }

    @Test
    void aStrangerOnTheServersOldPortIsNotBelieved() throws Exception {
        Files.createDirectories(home);
        try (ServerSocket stranger = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Files.writeString(
                    home.resolve("commands"),
                    ProcessHandle.current().pid() + " " + stranger.getLocalPort() + " secret proof\n");
            CompletableFuture<String> heard = CompletableFuture.supplyAsync(() -> {
                try (Socket caller = stranger.accept()) {
                    caller.getOutputStream().write("guess changes\n".getBytes(UTF_8));
                    return new String(caller.getInputStream().readAllBytes(), UTF_8);
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            });

            dunlin("jobs").succeeds();

            assertThat(heard.get()).matches("secret \\d+ \\d+\n");
        }
    }

    private void serveCommands() throws IOException {
        serve();
        eventually(() -> assertThat(home.resolve("commands")).exists());
    }
}
