package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.JobState;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WorkflowIT extends OnLauncher {
    private static final int NODES = 30;

    @Test
    void aWorkflowWhoseServerIsKilledRunsEachPartOfEachNodeExactlyOnce() throws Exception {
        // A part takes a permit before it runs, so that each kill finds the workflow under way.
        writeScript("part", """
                echo "$1 $2 $3" >> ran
                until [ "$(wc -l < ran)" -le "$(cat permits)" ]; do sleep 0.02; done 2> /dev/null
                case "$1 $2 $3" in *0" job 0") exit 1;; *" post "*) exit $4;; esac""");
        write("node.sub", "executable = part\narguments = $(JOB) job $(RETRY)\nqueue\n");
        write(
                "flow.dag",
                names(0, NODES).stream()
                                .map(name -> "JOB " + name + " node.sub\n")
                                .collect(Collectors.joining())
                        + """
                SCRIPT PRE ALL_NODES part $NODE pre $RETRY
                SCRIPT POST ALL_NODES part $NODE post $RETRY $RETURN
                RETRY ALL_NODES 1
                FINAL last node.sub
                PARENT %s CHILD n15
                PARENT n15 CHILD %s
                """.formatted(String.join(" ", names(0, 15)), String.join(" ", names(16, NODES))));
        write("ran", "");
        write("permits", "0");
        Process server = serve("--cpus", "4");
        dunlin("submit", "flow.dag").succeeds();

        Random random = new Random(23);
        for (int permits = 20; permits <= 80; permits += 20) {
            write("permits", Integer.toString(permits));
            int moment = permits - random.nextInt(15);
            eventually(() -> assertThat(ran()).hasSizeGreaterThanOrEqualTo(moment));
            server.destroyForcibly().waitFor();
            assertThat(job("1.0").state()).isEqualTo(JobState.RUNNING);
            server = serve("--cpus", "4");
        }
        write("permits", "1000");
        awaitState("1.0", JobState.SUCCEEDED);

        List<String> ran = ran();
        for (String name : names(0, NODES)) {
            List<String> parts = new ArrayList<>(List.of(name + " pre 0", name + " job 0", name + " post 0"));
            if (name.endsWith("0")) {
                parts.addAll(List.of(name + " pre 1", name + " job 1", name + " post 1"));
            }
            assertThat(ran).filteredOn(line -> line.startsWith(name + " ")).isEqualTo(parts);
        }
        assertThat(ran.indexOf("n15 pre 0")).isEqualTo(3 * (15 + 2));
        assertThat(ran.indexOf("n15 post 0")).isEqualTo(3 * (15 + 2) + 2);
        assertThat(ran).hasSize(3 * (NODES + 3) + 1).endsWith("last job 0");
    }

    @Test
    void withoutAServerAFailedWorkflowResumesAndThenStartsAfresh() throws Exception {
        writeScript("step", "echo $1 >> ran; [ $1 != b ] || [ -e mended ]");
        write("node.sub", "executable = step\narguments = $(JOB)\nqueue\n");
        write("flow.dag", "JOB a node.sub\nJOB b node.sub\nJOB c node.sub\nPARENT a CHILD b\nPARENT b CHILD c\n");

        Result failed = dunlin("run", "flow.dag");
        assertThat(failed.status()).isEqualTo(1);
        assertThat(failed.err()).contains("the node b failed");
        assertThat(directory.resolve("flow.dag.rescue001")).content().endsWith("\nDONE a\n");
        assertThat(dunlin("why", "1:c").out()).contains("its parent b failed");
        write("mended", "");
        dunlin("run", "flow.dag").succeeds();
        dunlin("run", "flow.dag").succeeds();

        assertThat(ran()).containsExactly("a", "b", "b", "c", "a", "b", "c");
    }

    @Test
    void aNodeThatIsHeldForASlipInItsFileIsMendedAsWhyAdvises() throws Exception {
        writeScript("step", "echo ran > made");
        write("node.sub", "executable = step\ntransfer_output_files = mad\nqueue\n");
        write("flow.dag", "JOB a node.sub\n");
        serve("--cpus", "1");
        dunlin("submit", "flow.dag").succeeds();
        eventually(() -> assertThat(dunlin("why", "1:a").out()).contains("'dunlin remove 2.0'", "'dunlin retry 1'"));
        assertThat(dunlin("retry", "1").err()).contains("the workflow 1 has not ended");

        write("node.sub", "executable = step\ntransfer_output_files = made\nqueue\n");
        dunlin("remove", "2.0").succeeds();
        assertThat(dunlin("wait", "1").status()).isEqualTo(1);
        dunlin("retry", "1").succeeds();

        dunlin("wait", "1").succeeds();
    }

    @Test
    void whyExplainsANodeAndEstimatesTheEndAndTheDashboardDrawsTheGraph() throws Exception {
        write("node.sub", "executable = /bin/sleep\narguments = 600\nduration = 3600\nqueue\n");
        write("flow.dag", """
                JOB first node.sub
                JOB <left> node.sub
                JOB right node.sub
                JOB last node.sub
                PARENT first CHILD <left> right
                PARENT <left> right CHILD last
                """);
        serve("--cpus", "2");
        dunlin("submit", "flow.dag").succeeds();
        eventually(() -> assertThat(servers.require().tally(List.of()).count(JobState.RUNNING))
                .isEqualTo(2));

        assertThat(dunlin("why", "1").out())
                .contains("0 of 4 nodes done", "running: first")
                .containsPattern("When it ends\n.*in (2h ?5\\dm|3h)");
        assertThat(dunlin("why", "1:last").out())
                .contains("it comes after <left> and right")
                .containsPattern("in (1h ?5\\dm|2h)");
        assertThat(dunlin("why", "1:first").out()).contains("it is the job of the node first in the workflow 1");
        assertThat(dunlin("why", "1:lost").err()).contains("has no node \"lost\"; did you mean last?");

        URI signIn = URI.create(dunlin("dashboard").out().strip());
        Web web = new Web("http://" + signIn.getAuthority(), "");
        String cookie = web.get(signIn.getPath() + "?" + signIn.getQuery())
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow()
                .split(";", 2)[0];
        String page = web.get("/job?id=1.0", "Cookie", cookie).body();
        String graph = page.substring(page.indexOf("<svg class=\"graph\""));
        graph = graph.substring(0, graph.indexOf("</svg>"));
        assertThat(graph).contains("<title>&lt;left&gt;</title>").containsOnlyOnce("data-state=\"running\"");
        assertThat(graph.split("<path ", -1)).hasSize(1 + 4);
        assertThat(graph.split("data-state=\"blocked\"", -1)).hasSize(1 + 3);
        assertThat(web.get("/job?id=1:last", "Cookie", cookie).body()).contains("1:last");
    }

    private List<String> ran() throws Exception {
        return Files.readAllLines(directory.resolve("ran"));
    }

    private static List<String> names(int from, int to) {
        return IntStream.range(from, to).mapToObj(number -> "n" + number).toList();
    }
}
