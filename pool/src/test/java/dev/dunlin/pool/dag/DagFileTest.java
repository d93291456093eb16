package dev.dunlin.pool.dag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowOrder;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DagFileTest {
    private static final int SEEDS = Integer.getInteger("dunlin.seeds", 150);

    @TempDir
    Path directory;

    @BeforeEach
    void writeADescription() throws IOException {
        write("n.sub", "executable = /bin/true\narguments = $(JOB) $(v)\nqueue\n");
    }

    @Test
    void aGraphIsReadTheSameHoweverItsLinesAreOrderedAndSpelt() throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            int size = 2 + random.nextInt(12);
            Set<String> edges = new HashSet<>();
            List<String> lines = randomGraph(random, size, edges);
            for (int node = 0; node < size; node++) {
                lines.add("RETRY n" + node + " " + node + " UNLESS-EXIT 2");
            }
            Collections.shuffle(lines, random);

            Workflow workflow = read(lines.stream()
                    .map(line -> respelt(line, random))
                    .collect(Collectors.joining(random.nextBoolean() ? "\n" : "\r\n")));

            assertThat(edgesOf(workflow)).as("seed %d", seed).isEqualTo(edges);
            assertThat(workflow.nodes())
                    .hasSize(size)
                    .allMatch(node -> node.name().equals("n" + node.retries()) && node.unlessExit() == 2);
            List<String> order = new WorkflowOrder(workflow)
                    .nodes().stream()
                            .map(node -> workflow.nodes().get(node).name())
                            .toList();
            assertThat(order).hasSize(size);
            assertThat(edges.stream().map(edge -> edge.split(" ", 2)))
                    .allMatch(ends -> order.indexOf(ends[0]) < order.indexOf(ends[1]));
            assertThat(PoolJson.MAPPER.readValue(PoolJson.write(workflow), Workflow.class))
                    .isEqualTo(workflow);
        }
    }

    @Test
    void theCycleThatIsNamedIsOneOfTheGraphs() throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            int size = 2 + random.nextInt(12);
            Set<String> edges = new HashSet<>();
            List<String> lines = randomGraph(random, size, edges);
            List<Integer> ring = someOf(0, size, random);
            for (int place = 0; place < ring.size(); place++) {
                String edge = "n" + ring.get(place) + " n" + ring.get((place + 1) % ring.size());
                edges.add(edge);
                lines.add("PARENT " + edge.replace(" ", " CHILD "));
            }
            Collections.shuffle(lines, random);

            String message = refusalOf(String.join("\n", lines))
                    .hasMessageContaining("form a cycle")
                    .actual()
                    .getMessage();

            List<String> cycle =
                    List.of(message.substring(message.lastIndexOf(": ") + 2).split(" -> ", -1));
            assertThat(cycle).as("seed %d", seed).hasSizeGreaterThan(1).endsWith(cycle.get(0));
            assertThat(cycle.subList(1, cycle.size())).doesNotHaveDuplicates();
            assertThat(IntStream.range(1, cycle.size()).mapToObj(to -> cycle.get(to - 1) + " " + cycle.get(to)))
                    .isSubsetOf(edges);
        }
    }

    @Test
    void aSpliceIsItsGraphWithEdgesAttachedToItsEnds() throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            int size = 2 + random.nextInt(8);
            Set<String> inner = new HashSet<>();
            write("inner.dag", String.join("\n", randomGraph(random, size, inner)));
            Set<String> expected = new HashSet<>();
            inner.forEach(edge -> expected.add(edge.replace("n", "s+n")));
            for (int node = 0; node < size; node++) {
                String name = "n" + node;
                if (inner.stream().noneMatch(edge -> edge.endsWith(" " + name))) {
                    expected.add("top s+" + name);
                }
                if (inner.stream().noneMatch(edge -> edge.startsWith(name + " "))) {
                    expected.add("s+" + name + " end");
                }
            }

            Workflow workflow =
                    read("PARENT s CHILD end\nJOB top n.sub\nSPLICE s inner.dag\nJOB end n.sub\nPARENT top CHILD s");

            assertThat(edgesOf(workflow)).as("seed %d", seed).isEqualTo(expected);
        }
    }

    @Test
    void aValueOfVarsReachesTheJobAsItWasBeforeItWasEscaped() throws IOException {
        write("v.sub", "executable = /bin/true\nbatch_name = <$(v)>\nqueue\n");
        int[] alphabet = "ab \"\\'#=,{}é鳥".codePoints().toArray();
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            String value = new String(
                            random.ints(8, 0, alphabet.length)
                                    .map(at -> alphabet[at])
                                    .toArray(),
                            0,
                            8)
                    .strip();

            Workflow workflow = read(
                    "JOB a v.sub\nVARS a v=\"" + value.replace("\\", "\\\\").replace("\"", "\\\"") + "\" w=\"1\"");

            assertThat(jobOf(workflow, 0).handling().batchName()).isEqualTo("<" + value + ">");
        }
    }

    @Test
    void allNodesLeavesOutTheFinalNodeAndSplicesAndTheLastLineWins() throws IOException {
        write("inner.dag", "JOB in n.sub");

        Workflow workflow = read("""
                JOB a n.sub
                JOB b n.sub
                SPLICE s inner.dag
                FINAL z n.sub
                RETRY a 9
                RETRY ALL_NODES 2
                RETRY b 5
                VARS ALL_NODES v="all"
                VARS b v="own"
                SCRIPT POST all_nodes /bin/true
                """);

        assertThat(workflow.nodes()).extracting(Workflow.Node::retries).containsExactly(2, 5, 0, 0);
        assertThat(workflow.nodes())
                .extracting(node -> node.has(WorkflowStep.Part.POST))
                .containsExactly(true, true, false, false);
        assertThat(IntStream.range(0, 4)
                        .mapToObj(node ->
                                String.join(" ", jobOf(workflow, node).program().argv())))
                .containsExactly("a all", "b own", "s+in", "z");
    }

    @Test
    void onlyTheHighestRescueFileCountsAndNeitherASpentOneNorOneThatIsOverridden() throws IOException {
        String text = "JOB a n.sub\nJOB b n.sub";
        write("flow.dag.rescue001", "DONE a\n");
        write("flow.dag.rescue002", "DONE b\nRETRY a 1\n");

        assertThat(read(text).nodes()).extracting(Workflow.Node::done).containsExactly(false, true);
        assertThat(read(text).rescueFile()).endsWith("flow.dag.rescue003");
        assertThat(parse(text, true).workflow().nodes()).noneMatch(Workflow.Node::done);
        write("flow.dag.rescue002", "DONE b\n" + RescueFiles.SPENT + "\n");
        assertThat(read(text).nodes()).noneMatch(Workflow.Node::done);
    }

    @Test
    void whatHasNoEffectIsWarnedOf() throws IOException {
        assertThat(parse("JOB a n.sub\nCATEGORY a big\nMAXJOBS bog 1\nDOT flow.dot", false)
                        .warnings())
                .anyMatch(warning -> warning.endsWith("DOT is not implemented, and is ignored"))
                .contains("MAXJOBS caps the category bog, which has no nodes");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            JOB a n.sub             | a is defined twice
            JOB b+c n.sub           | a name has no +
            JOB b none.sub          | none.sub: no such file
            JBO b n.sub             | is not a command of a DAG file
            PARENT a CHILD z        | "z", which is no node
            PARENT a                | the word CHILD
            RETRY a many            | needs a number of retries
            RETRY a 1 # twice       | a comment needs a line of its own
            VARS a v=1              | in double quotes
            SCRIPT PRE a ./none     | does not exist
            JOB b {                 | no line closes with }
            INCLUDE n.sub too       | does not take "too"
            SERVICE s n.sub         | is not implemented
            ABORT-DAG-ON a 1 RETURN | needs an exit status
            """)
    void aFaultIsRefusedWithItsFileAndCause(String line, String cause) {
        refusalOf("JOB a n.sub\n" + line).hasMessageStartingWith("flow.dag").hasMessageContaining(cause);
    }

    @Test
    void aFileThatSplicesOrIncludesItselfIsRefused() {
        refusalOf("SPLICE s flow.dag").hasMessageContaining("nested more than 20 deep");
        refusalOf("INCLUDE flow.dag").hasMessageContaining("nested more than 20 deep");
    }

    @Test
    void splicesThatDoubleAtEachLevelMeetTheLimitOnNodes() throws IOException {
        write("0.dag", manyNodes(1_000));
        for (int level = 1; level < 15; level++) {
            write(level + ".dag", "SPLICE a %d.dag\nSPLICE b %<d.dag".formatted(level - 1));
        }

        refusalOf("SPLICE all 14.dag").hasMessageContaining("limit of 250000 nodes");
    }

    @Test
    void aShortFileCannotStandForAHugeWorkflow() throws IOException {
        write("inner.dag", manyNodes(5_000));
        write("long.dag", "JOB " + "b".repeat(500) + " n.sub");

        refusalOf(manyNodes(5_000) + "VARS ALL_NODES v=\"" + "x".repeat(20_000) + "\"")
                .hasMessageContaining("limit of 100000000 characters");
        refusalOf("JOB a n.sub\nSPLICE s inner.dag\nPARENT a CHILD" + " s".repeat(2_001))
                .hasMessageContaining("limit of 10000000 uses");
        refusalOf("SPLICE " + "a".repeat(500) + " long.dag").hasMessageContaining("more than 1000 characters");
        refusalOf("#".repeat(33 << 20)).hasMessageContaining("at most 32 MiB");
        refusalOf("\n".repeat(2_000_001)).hasMessageContaining("at most 2000000 lines");
    }

    @Test
    void aLongChainNeedsNoDeepStack() throws IOException {
        String chain = manyNodes(20_000)
                + IntStream.range(1, 20_000)
                        .mapToObj(node -> "PARENT n" + (node - 1) + " CHILD n" + node + "\n")
                        .collect(Collectors.joining());

        assertThat(new WorkflowOrder(read(chain)).levelOf(19_999)).isEqualTo(19_999);
        refusalOf(chain + "PARENT n19999 CHILD n19998").hasMessageEndingWith("n19998 -> n19999 -> n19998");
    }

    /** Returns its lines, and notes each edge as "parent child". Parents have lower numbers than their children. */
    private static List<String> randomGraph(Random random, int size, Set<String> edges) {
        List<String> lines = new ArrayList<>();
        IntStream.range(0, size).forEach(node -> lines.add("JOB n" + node + " n.sub"));
        for (int left = random.nextInt(size); left > 0; left--) {
            int cut = 1 + random.nextInt(size - 1);
            List<Integer> parents = someOf(0, cut, random);
            List<Integer> children = someOf(cut, size, random);
            parents.forEach(parent -> children.forEach(child -> edges.add("n" + parent + " n" + child)));
            lines.add("PARENT " + namesOf(parents) + " CHILD " + namesOf(children));
        }
        return lines;
    }

    private static List<Integer> someOf(int from, int to, Random random) {
        return random.ints(1 + random.nextInt(4), from, to).distinct().boxed().toList();
    }

    private static String namesOf(List<Integer> nodes) {
        return nodes.stream().map(node -> "n" + node).collect(Collectors.joining(" "));
    }

    private static String respelt(String line, Random random) {
        List<String> gaps = List.of(" ", "\t", "   ", " \\\n");
        StringBuilder text =
                new StringBuilder(List.of("", "  ", "\n", "# JOB x\n").get(random.nextInt(4)));
        String gap = "";
        for (String word : line.split(" ", -1)) {
            text.append(gap).append(random.nextBoolean() ? word : word.toLowerCase(Locale.ROOT));
            gap = gaps.get(random.nextInt(gaps.size()));
        }
        return text.toString();
    }

    private static Set<String> edgesOf(Workflow workflow) {
        Set<String> edges = new HashSet<>();
        for (Workflow.Edge edge : workflow.edges()) {
            for (int parent : edge.parents()) {
                edge.children()
                        .forEach(child -> edges.add(workflow.nodes().get(parent).name() + " "
                                + workflow.nodes().get(child).name()));
            }
        }
        return edges;
    }

    private static String manyNodes(int count) {
        return IntStream.range(0, count)
                .mapToObj(node -> "JOB n" + node + " n.sub NOOP\n")
                .collect(Collectors.joining());
    }

    private JobSpec jobOf(Workflow workflow, int node) {
        return NodeJobs.read(workflow, workflow.nodes().get(node), NodeJobs.Context.BEFORE_THE_START, submitter(), 1)
                .jobs()
                .get(0);
    }

    private AbstractThrowableAssert<?, ? extends Throwable> refusalOf(String text) {
        return assertThatThrownBy(() -> read(text)).isInstanceOf(InputException.class);
    }

    private Workflow read(String text) throws IOException {
        return parse(text, false).workflow();
    }

    private ParsedJobs parse(String text, boolean afresh) throws IOException {
        write("flow.dag", text);
        return DagFile.read("flow.dag", submitter(), afresh, UnaryOperator.identity());
    }

    private Submitter submitter() {
        return new Submitter(directory, Map.of(), InputStream.nullInputStream());
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(directory.resolve(name), text);
    }
}
