package dev.dunlin.cli;

import static dev.dunlin.cli.InProcess.dunlin;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class PreemptionExamplesTest {
    private static final String EXAMPLES = "../examples/preemption/";
    private static final Pattern EXAMPLE =
            Pattern.compile("dunlin plan (\\S+) --policy (\\S+)\n```\n\n\\*\\*Evicted:\\*\\* (.*)");
    private static final Pattern NAME = Pattern.compile("`(.+?)`");

    @Test
    void theVictimsAreThoseThatTheManualNames() throws IOException {
        List<MatchResult> examples = EXAMPLE.matcher(Files.readString(Path.of("../docs/preemption.md")))
                .results()
                .toList();

        assertThat(examples).hasSize(7);
        for (MatchResult example : examples) {
            InProcess plan = dunlin(
                    "", "plan", EXAMPLES + example.group(1), "--policy", EXAMPLES + example.group(2), "-o", "json");
            assertThat(plan.json().get("evictions").findValuesAsText("task"))
                    .as(example.group(1))
                    .containsExactlyInAnyOrderElementsOf(NAME.matcher(example.group(3))
                            .results()
                            .map(name -> "vision/" + name.group(1))
                            .toList());
        }
    }
}
