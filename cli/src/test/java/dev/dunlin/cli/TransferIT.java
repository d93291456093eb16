package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.supervisor.Scratch;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a job runs does not change its result. */
@Tag("slow")
class TransferIT extends OnFlock {
    private static final List<String> PLACES = List.of("home", "lab");

    @BeforeEach
    void startTwoPools() throws IOException {
        join(pool("home", "--cpus", "4"), pool("lab", "--cpus", "10"), 60);
    }

    /** Recorded from HTCondor 23.9.6. */
    @Test
    void theRecordedCasesOfHtcondorAgreeAtHomeAndAway() throws Exception {
        List<JsonNode> cases = new ObjectMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(getClass().getResourceAsStream("/oracles/condor-runs.jsonl"))
                .readAll();
        assertThat(cases).hasSize(9);
        for (JsonNode recorded : cases) {
            for (String place : PLACES) {
                String name = recorded.get("name").asText() + "-" + place;
                for (Map.Entry<String, JsonNode> file : recorded.get("files").properties()) {
                    write(name + "/" + file.getKey(), file.getValue().asText());
                }
                for (JsonNode script : recorded.get("executable")) {
                    Files.setAttribute(directory.resolve(name).resolve(script.asText()), "unix:mode", 493);
                }

                List<JobView> jobs = settle(submitIn(name, "'requirements = Name == \"" + place + "\"'"));

                assertThat(jobs.stream()
                                .collect(Collectors.groupingBy(
                                        job -> job.state().word(), Collectors.summingInt(job -> 1))))
                        .as("%s: %s", name, jobs)
                        .isEqualTo(new ObjectMapper().convertValue(recorded.get("end"), Map.class));
                for (Map.Entry<String, JsonNode> file : recorded.get("expect").properties()) {
                    Path path = directory.resolve(name).resolve(file.getKey());
                    assertThat(Files.exists(path) ? Files.readString(path) : null)
                            .as(path.toString())
                            .isEqualTo(file.getValue().textValue());
                }
            }
        }
    }

    @Test
    void seededJobsLeaveTheSameFilesAtHomeAndAwayOrDoNotSucceed() throws Exception {
        int seeds = Integer.getInteger("dunlin.seeds", 150);
        StringBuilder file = new StringBuilder("output = ../../$(place).out\nerror = /dev/null\nflock = true\n");
        for (int seed = 0; seed < seeds; seed++) {
            for (String place : PLACES) {
                file.append("place = %s\nrequirements = Name == \"$(place)\"\n".formatted(place))
                        .append(new RandomFileJob(seed).writeTo(directory.resolve(seed + "/" + place)))
                        .append("queue\n");
            }
        }
        write("job.sub", file.toString());

        List<JobView> jobs = settle(submitIn(".", ""));

        int succeeded = 0;

        for (int seed = 0; seed < seeds; seed++) {
            JobView atHome = jobs.get(2 * seed);
            JobView away = jobs.get(2 * seed + 1);
            String story =
                    "seed %d: %s / %s\n%s".formatted(seed, atHome.reason(), away.reason(), new RandomFileJob(seed));
            assertThat(away.pool()).as(story).isEqualTo("lab");
            if (away.state() == JobState.WAITING) {
                // It has shown that it must run at home, which its requirements forbid.
                assertThat(away.reason()).as(story).contains("only at home can it write");
                continue;
            }
            assertThat(away.state()).as(story).isEqualTo(atHome.state());
            if (away.state() == JobState.SUCCEEDED) {
                succeeded++;
                RandomFileJob job = new RandomFileJob(seed);
                assertThat(job.resultsIn(directory.resolve(seed + "/lab")))
                        .as(story)
                        .isEqualTo(job.resultsIn(directory.resolve(seed + "/home")));
                assertThat(directory.resolve(seed + "/lab.out"))
                        .as(story)
                        .hasSameBinaryContentAs(directory.resolve(seed + "/home.out"));
            }
        }
        assertThat(succeeded).isBetween(seeds / 2, seeds - 1);
    }

    @Test
    void jobsThatShareADirectoryEachBringBackOnlyTheirOwnChange() throws Exception {
        for (int index = 0; index < 10; index++) {
            write("state/" + index, "old");
        }

        submit(
                "echo new > state/$1; : > " + scratch + "/$1; until [ -e " + scratch + "/go ]; do sleep 0.05; done",
                AWAY + "arguments = $(Process)\ntransfer_input_files = state\ntransfer_output_files = state\nqueue 10");
        eventually(() ->
                assertThat(IntStream.range(0, 10)).allMatch(index -> Files.exists(scratch.resolve(index.toString()))));
        Files.createFile(scratch.resolve("go"));

        assertThat(dunlin("wait")).isEqualTo(new Result(0, "10 succeeded\n", ""));
        assertThat(IntStream.range(0, 10))
                .allSatisfy(
                        index -> assertThat(directory.resolve("state/" + index)).hasContent("new"));
    }

    @Test
    void directoriesDotFilesLinksAndChangedInputsComeBack() throws Exception {
        write("notes", "first\n");

        submit(
                "mkdir -p a/b; echo 1 > a/b/c; echo 2 > .done; ln -s a/b/c latest; echo more >> notes",
                AWAY + "transfer_input_files = notes\nqueue");

        assertThat(awaitState("1.0", JobState.SUCCEEDED).pool()).isEqualTo("lab");
        assertThat(shell("cat a/b/c .done latest notes").out()).isEqualTo("1\n2\n1\nfirst\nmore\n");
    }

    @Test
    void runPrintsNothingOfAStreamThatHasAFile() throws Exception {
        write("job.sub", AWAY + "shell = echo start; sleep 1; echo end\noutput = out\nqueue");

        assertThat(dunlin("run", "job.sub"))
                .extracting(Result::status, Result::out)
                .containsExactly(0, "");
        assertThat(directory.resolve("out")).hasContent("start\nend");
    }

    @Test
    void jobsThatShareAnOutputFileAllAddToItAndARefusedSubmissionLeavesItAlone() throws Exception {
        write("out", "earlier\n");
        write(
                "job.sub",
                "flock = true\nshell = echo $(Process)\noutput = out\nrequirements = Name == \"$(place)\"\nqueue 2 place in (home, lab, home)");
        assertThat(dunlin("submit", "job.sub", "--after", "99").status()).isEqualTo(2);
        assertThat(directory.resolve("out")).hasContent("earlier");

        dunlin("run", "job.sub").succeeds();

        assertThat(Files.readAllLines(directory.resolve("out")))
                .containsExactlyInAnyOrder("0", "1", "2", "3", "4", "5");
    }

    @Test
    void aJobThatWritesBesideItsDirectoryRunsAgainAtHome() throws Exception {
        writeScript("code/run.sh", "mkdir -p ../results; echo $DUNLIN_POOL > ../results/where; echo once >> log");
        write("code/job.sub", "executable = run.sh\nflock = true\nrank = Name == \"lab\"\nqueue");

        // A rank is only a wish, and on a busy machine home may tire of waiting for the lab's offer.
        await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .untilAsserted(() -> assertThat(shell("rm -rf results code/log; cd code; dunlin run job.sub")
                                .err())
                        .contains("only at home can it write \"../results\"", "1 succeeded"));
        assertThat(shell("cat results/where code/log").out()).isEqualTo("home\nonce\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"flock = false\n", AWAY})
    void aListedDirectoryThatHoldsOnlyAnEarlierRunsFilesHoldsTheJob(String place) throws Exception {
        write("results/one", "stale");

        submit("true", place + "transfer_output_files = results\nqueue");
        awaitState("1.0", JobState.HELD);
        submit("echo new > results/one", place + "transfer_output_files = results\nqueue");

        awaitState("2.0", JobState.SUCCEEDED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flock = false\n", "flock = false\nshould_transfer_files = YES\n", AWAY})
    void aListedOutputThatIsNotMadeHoldsTheJobThoughAnEarlierRunLeftOne(String place) throws Exception {
        write("result", "stale");

        submit("true", place + "transfer_output_files = result\nqueue");
        dunlin("submit", "--after", "1", "--", "cp", "result", "copy").succeeds();

        assertThat(settle("1").get(0))
                .extracting(JobView::state, JobView::reason)
                .containsExactly(
                        JobState.HELD,
                        "it did not make \"result\", which transfer_output_files lists; release it to run it again");
        assertThat(job("2.0").state()).isEqualTo(JobState.WAITING);
        assertThat(dunlin("run", "job.sub")).extracting(Result::status).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flock = false\nshould_transfer_files = YES\n", AWAY})
    void aJobWhoseSandboxVanishesAfterItsEndRunsAgain(String place) throws Exception {
        submit(
                "echo $$ >> " + scratch + "/pid; until [ -e " + scratch
                        + "/go ]; do sleep 0.05; done; echo made > result",
                place + "queue");
        ProcessHandle first = awaitProcessIn("tmp/pid");
        Path work = Files.readSymbolicLink(Path.of("/proc/" + first.pid() + "/cwd"));
        assertThat(work).startsWith(scratch);
        peers.get(0).kill();
        Files.createFile(scratch.resolve("go"));
        awaitEnd(first);

        Scratch.remove(work.getParent());
        peers.get(0).start();
        peers.get(0).awaitUp();

        assertThat(awaitState("1.0", JobState.SUCCEEDED).attempts()).isEqualTo(2);
        assertThat(directory.resolve("result")).hasContent("made");
        assertThat(dunlin("why", "1.0").out()).contains("run again because its scratch directory vanished");
    }

    @Test
    void remapsAndFlatInputsHoldAtHomeAndWhyNamesWhatIsLeftBehind() throws Exception {
        write("in", "unrelated");
        write("0/in", "zero");
        write("1/in", "one");

        submit(
                "cp in $_CONDOR_SCRATCH_DIR/result; mkdir plots",
                "flock = false\ntransfer_input_files = $(Process)/in\ntransfer_output_remaps = \"result = result.$(Process)\"\nqueue 2");

        dunlin("wait").succeeds();
        assertThat(shell("cat result.0 result.1").out()).isEqualTo("zeroone");
        assertThat(dunlin("why", "1.0").out()).contains("left behind \"plots/\"");
        eventually(() -> assertThat(scratch).isEmptyDirectory());
    }

    @Test
    void aJobStaysAtHomeUnlessAllThatItNeedsCanGo() throws Exception {
        write("data/in", "1\n");
        dunlin("submit", "--cpus", "4", "--", "sh", "-c", "until [ -e go ]; do sleep 0.05; done")
                .succeeds();
        List<String> staying = List.of(
                "",
                "transfer_input_files = " + directory + "/data/in\n",
                "transfer_input_files = data\ngetenv = true\n");
        for (String lines : staying) {
            submit("cat data/* | wc -l", lines + "queue");
        }
        submit("cat data/* | wc -l", "transfer_input_files = data\nqueue");

        assertThat(awaitState("5.0", JobState.SUCCEEDED).pool()).isEqualTo("lab");
        assertThat(dunlin("why", "2.0").out()).contains("lists no files");
        assertThat(dunlin("why", "3.0").out()).contains("outside the job's directory");
        assertThat(dunlin("why", "4.0").out()).contains("inherits its environment");
        write("go", "");
        dunlin("wait").succeeds();
        assertThat(dunlin("logs", "2", "3", "4", "5").out()).isEqualTo("1\n1\n1\n1\n");
    }

    @Test
    void aLenderGetsOnlyNamedVariablesAndNeitherPoolKeepsAnyOnceTheJobHasSucceeded() throws Exception {
        JsonNode issued = dunlin("token", "issue", UnixAccounts.own().name(), "-o", "json")
                .json();
        String token = issued.get("token").asText();
        environment.putAll(Map.of(
                "DUNLIN_SERVER",
                issued.get("server").asText(),
                "DUNLIN_TOKEN",
                token,
                "UNNAMED",
                "s3cret-1",
                "NAMED",
                "s3cret-2"));
        write(
                "env.sub",
                AWAY
                        + "executable = /usr/bin/env\noutput = $(out)\nout = all\ngetenv = true\nqueue\nout = named\ngetenv = NAMED, DUNLIN_*\nqueue");

        dunlin("submit", "--hold", "--", "true").succeeds();
        assertThat(databaseBytesOf(peers.get(0))).contains("s3cret-1").doesNotContain(token);
        dunlin("remove", "1").succeeds();
        dunlin("run", "env.sub").succeeds();
        Result command = dunlin("run", "--flock", "--env", "NAMED", "--requirements", "Name == \"lab\"", "--", "env");

        assertThat(directory.resolve("all")).content().doesNotContain("s3cret", token, "DUNLIN_SERVER");
        assertThat(directory.resolve("named"))
                .content()
                .contains("NAMED=s3cret-2")
                .doesNotContain("UNNAMED", token, "DUNLIN_SERVER");
        assertThat(command.out()).contains("NAMED=s3cret-2").doesNotContain("UNNAMED", token);
        for (Peer peer : peers) {
            eventually(() -> assertThat(databaseBytesOf(peer).contains("s3cret"))
                    .as(peer.name)
                    .isFalse());
        }
    }

    private static String databaseBytesOf(Peer peer) throws IOException {
        return Files.readString(peer.state.resolve("pool.db"), StandardCharsets.ISO_8859_1)
                + Files.readString(peer.state.resolve("pool.db-wal"), StandardCharsets.ISO_8859_1);
    }

    /** Returns its number. */
    private String submitIn(String name, String assignments) throws Exception {
        return shell("cd " + name + " && dunlin submit -o json job.sub " + assignments)
                .json()
                .at("/ids/0")
                .asText()
                .replace(".0", "");
    }

    /** Its jobs, once none of them runs or waits for its first attempt. */
    private List<JobView> settle(String submission) {
        PoolAccess.Query all = PoolAccess.Query.of(List.of(JobId.parse(submission)), PoolAccess.Query.LONGEST_PAGE);
        eventually(() -> assertThat(servers.require().jobs(all).jobs())
                .noneMatch(job -> job.state() == JobState.RUNNING || job.attempts() == 0));
        return servers.require().jobs(all).jobs();
    }
}
