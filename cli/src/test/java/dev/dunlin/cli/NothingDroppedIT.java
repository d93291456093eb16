package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpServer;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.machine.UnixAccounts;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a job is given and what it prints is neither dropped nor rewritten in silence. */
@Tag("slow")
class NothingDroppedIT extends OnLauncher {
    @Test
    void aSubmissionWhoseAnswerIsLostKeepsBothItsJobsOutputAndTheEarlierOne() throws Exception {
        Path out = write("out", "earlier\n");
        write("job.sub", "shell = echo $(Process)\noutput = out\nqueue 2");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                Files.writeString(out, "0\n", StandardOpenOption.APPEND);
            }
        });
        server.start();
        environment.put(
                "DUNLIN_SERVER", "http://127.0.0.1:" + server.getAddress().getPort());
        environment.put("DUNLIN_TOKEN", "any");
        try {
            String message = dunlin("submit", "job.sub").err().strip();

            assertThat(out).hasContent("0");
            assertThat(Path.of(message.substring(message.lastIndexOf(' ') + 1))).hasContent("earlier");
        } finally {
            server.stop(0);
            environment.keySet().removeAll(List.of("DUNLIN_SERVER", "DUNLIN_TOKEN"));
        }
    }

    @Test
    void bracesAreAnIndexOnlyWithCountAndCanThenBeEscaped() throws Exception {
        assertThat(dunlin("run", "--", "echo", "d = {}").out()).isEqualTo("d = {}\n");
        assertThat(dunlin("run", "--count", "1", "--", "echo", "{} {{}}").out()).isEqualTo("0 {}\n");
    }

    @Test
    void variablesThatAShellWouldDropReachTheJob() throws Exception {
        environment.putAll(Map.of("a.b", "dotted", "BASH_FUNC_greet%%", "() { echo hello\n}"));

        assertThat(dunlin("run", "--", "bash", "-c", "greet; printenv a.b").out())
                .isEqualTo("hello\ndotted\n");
    }

    @Test
    void whatAJobLeavesInTheBackgroundMayFinishAndIsNamedIfItIsStopped() throws Exception {
        Result run = dunlin("run", "--", "sh", "-c", "(sleep 0.1; echo late) & sleep 600 &");

        assertThat(run.out()).isEqualTo("late\n");
        assertThat(run.err()).contains("it left processes running in the background, which were stopped");
    }

    @Test
    void aScriptWithSbatchLinesIsRefusedAsACommand() throws Exception {
        writeScript("job.sbatch", "\n#SBATCH --gres=gpu:2\ntouch ran");

        for (String way : List.of("run -- job.sbatch", "run -- ./job.sbatch", "run -- bash -l job.sbatch")) {
            assertThat(dunlin(way.split(" ")))
                    .as(way)
                    .matches(result -> result.status() == 2 && result.err().contains("has #SBATCH lines"));
        }
        assertThat(directory.resolve("ran")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSingleJobOfRunReadsItsStandardInput(boolean served) throws Exception {
        if (served) {
            serve();
        }
        write("list", "b\na\n");

        assertThat(shell("seq 3 | dunlin run -- sort -r").out()).isEqualTo("3\n2\n1\n");
        assertThat(shell("dunlin run --retries 1 -- sh -c 'sort; [ $DUNLIN_ATTEMPT = 2 ]' < list")
                        .out())
                .isEqualTo("a\nb\na\nb\n");
        assertThat(shell(
                                "{ until [ -e started ]; do sleep 0.05; done; echo late; } | dunlin run -- sh -c ': > started; cat'")
                        .out())
                .isEqualTo("late\n");
        assertThat(shell("{ read first; dunlin run -- cat; } < list").out()).isEqualTo("a\n");
        assertThat(shell("dunlin run -- wc -c <&-").out()).isEqualTo("0\n");
        assertThat(shell("cat list | while read word; do dunlin run -- echo $word; done")
                        .out())
                .isEqualTo("b\na\n");
    }

    @Test
    void standardInputThatNoJobCanGetIsNamed() throws Exception {
        assertThat(shell("seq 3 | dunlin run --retries 1 -- sort"))
                .matches(result -> result.status() == 2 && result.err().contains("standard input is a pipe"));
        assertThat(shell("seq 3 | dunlin run --count 2 -- sort").err())
                .contains("no job gets this command's standard input");
        assertThat(shell("seq 3 | dunlin submit -- sort").err()).contains("no job gets this command's standard input");
    }

    @Test
    void outputThatRunCannotWriteIsKept() throws Exception {
        serve();

        Result run = shell("dunlin run -- dd if=/dev/zero bs=2M count=1 status=none > /dev/full");

        assertThat(dunlin("logs", "1.0").out()).hasSize(2 << 20);
        assertThat(run).matches(result -> result.status() == 1 && result.err().contains("'dunlin logs 1' prints it"));
    }

    @Test
    void writingToDevStdoutEmptiesNothing() throws Exception {
        serve();

        Result run = dunlin(
                "run", "--", "sh", "-c", "seq 2; echo total > /dev/stdout; echo a > /dev/stderr; echo b > /dev/stderr");

        assertThat(run.out()).isEqualTo("1\n2\ntotal\n");
        assertThat(run.err()).contains("a\nb\n");
    }

    @Test
    void logsAndWhySayThatOnlyTheEndOfLongOutputIsKept() throws Exception {
        write("job.sub", "shell = yes 'a whole line' | head -n 6000000\nqueue");
        dunlin("submit", "job.sub").succeeds();
        dunlin("wait").succeeds();

        Result logs = shell("dunlin logs 1.0 | uniq");

        assertThat(logs.out()).isEqualTo("a whole line\n");
        assertThat(logs.err()).contains("bytes of job 1.0's standard output are not kept");
        assertThat(dunlin("why", "1.0").out()).contains("only the last 64 MiB of its standard output");
    }

    @Test
    void logsAndWhySayThatTheDiskWasFull() throws Exception {
        assumeTrue(UnixAccounts.uid() == 0, "only root can mount");
        write("job.sub", "shell = seq 1000000; true\noutput = small/out\nqueue");

        Result said = shell(
                "mkdir small; unshare -m sh -c 'mount -t tmpfs -o size=256k none small; dunlin run job.sub 2>/dev/null; dunlin why 1.0; dunlin logs 1.0 >/dev/null'");

        assertThat(List.of(said.out(), said.err()))
                .allSatisfy(text -> assertThat(text).contains("the disk that holds its output was full"));
    }

    @Test
    void aJobWithAnImageNeverRunsWithoutItHoweverThatIsSpelled() throws Exception {
        serve("--attr", "HasContainer=false");
        writeScript("run.sh", "touch ran");
        for (String image : List.of(
                "container_image = docker://debian",
                "container_image = /cvmfs/images.example.org/rocky:8",
                "container_image = oras://example.org/tool.sif",
                "universe = docker\ndocker_image = debian",
                "+SingularityImage = \"tool.sif\"")) {
            write("job.sub", "executable = run.sh\n" + image + "\nqueue");

            assertThat(dunlin("run", "job.sub"))
                    .as(image)
                    .matches(result -> result.status() == 2 && result.err().contains("this pool runs no containers"));
        }
        dunlin("submit", "job.sub").succeeds();
        assertThat(dunlin("why", "1.0").out()).contains("it needs the container image tool.sif");
        assertThat(directory.resolve("ran")).doesNotExist();
    }

    @Test
    void anAttributeDoesWhatItsCommandDoesOrIsRefusedLikeIt() throws Exception {
        for (String line :
                List.of("+Args = \"a\"", "MY.WantDocker = true", "+PeriodicRemove = (", "universe = docker")) {
            write("job.sub", "executable = /bin/true\n" + line + "\nqueue");
            assertThat(dunlin("submit", "--dry-run", "job.sub").status())
                    .as(line)
                    .isEqualTo(2);
        }
        write("job.sub", "shell = sleep 30\n+AllowedExecuteDuration = 1\n+AccountingGroup = \"physics\"\nqueue");

        assertThat(dunlin("run", "job.sub").err()).contains("time limit of 1s");
        assertThat(job("1.0").queue()).isEqualTo(System.getProperty("user.name") + ".physics");
        write("job.sub", "shell = sleep 30\n+PeriodicRemove = true\nqueue");
        dunlin("submit", "job.sub").succeeds();
        awaitState("2.0", JobState.REMOVED);
    }

    @Test
    void aRequestForMemoryGrowsAsItsExpressionSays() throws Exception {
        write("job.sub", """
                shell = dd if=/dev/zero bs=80M count=1 | sleep 1
                request_memory = ifThenElse(MemoryUsage =?= undefined, 50, 3 * MemoryUsage)
                max_retries = 2
                queue""");

        dunlin("run", "job.sub").succeeds();

        assertThat(job("1.0")).matches(job -> job.attempts() == 2 && job.memoryMib() >= 150);
    }
}
