package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.machine.UnixAccounts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What people really write is taken, and what cannot be is refused with its cause. */
@Tag("slow")
class OrdinaryInputIT extends OnLauncher {
    @ParameterizedTest
    @ValueSource(strings = {"YES", "IF_NEEDED"})
    void aScriptNeedsNoExecuteBit(String mode) throws Exception {
        write("hello.sh", "#!/usr/bin/env sh\necho hello $1\n");
        write("plain", "echo plain\n");
        write(
                "job.sub",
                "should_transfer_files = " + mode
                        + "\narguments = you\noutput = $(executable).out\nqueue executable in (hello.sh, plain)");

        dunlin("run", "job.sub").succeeds();

        assertThat(shell("cat hello.sh.out plain.out").out()).isEqualTo("hello you\nplain\n");
    }

    @Test
    void boilerplateAndAnyImageGetNoWarning() throws Exception {
        write(
                "job.sub",
                "executable = /bin/true\nwhen_to_transfer_output = ON_EXIT\nperiodic_remove = False\nqueue container_image in (a.sif, /cvmfs/b, oras://c)");

        assertThat(dunlin("submit", "--dry-run", "-o", "json", "job.sub"))
                .extracting(Result::status, Result::err)
                .containsExactly(0, "");
    }

    @Test
    void aDirectoryThatIsNamedAfterTheSubmissionIsMadeAndNoOther() throws Exception {
        write(
                "job.sub",
                "executable = /bin/echo\narguments = hi\noutput = $(where)/$(Process).out\nlog = $(Cluster).log\nqueue 2");

        dunlin("run", "job.sub", "where=job-$(Cluster)").succeeds();
        dunlin("run", "job.sub", "where=job-$(Cluster)/deep").succeeds();

        assertThat(shell("cat job-1/1.out job-2/deep/1.out").out()).isEqualTo("hi\nhi\n");
        assertThat(dunlin("run", "job.sub", "where=slip").err()).contains("there is no directory");
    }

    @Test
    void theDocumentedQueryForFailuresFindsEveryKind() throws Exception {
        Matcher query = Pattern.compile("history --constraint '(.*?)'")
                .matcher(Files.readString(Path.of(LAUNCHER).resolveSibling("docs/pool.md")));
        assertThat(query.find()).isTrue();
        shell(
                "dunlin submit -- false; dunlin submit --time-limit 1s -- sleep 30; dunlin submit --after 1 -- true; dunlin submit -- true; dunlin wait");

        assertThat(dunlin("history", "--constraint", query.group(1), "-o", "json")
                        .json()
                        .findValuesAsText("id"))
                .containsExactlyInAnyOrder("1.0", "2.0", "3.0");
    }

    @Test
    void thePoolWorksWithATemporaryDirectoryThatIsMountedNoexec() throws Exception {
        assumeTrue(UnixAccounts.uid() == 0, "only root can mount");
        write("hello.sh", "#!/bin/sh\necho hello\n");
        write("job.sub", "executable = hello.sh\nshould_transfer_files = YES\nqueue");

        // Through sh, since the checkout may be on that mount too.
        write("script", """
                mount --rbind /tmp /tmp && mount -o remount,bind,noexec /tmp || exit
                dunlin() { sh "%s" "$@"; }
                dunlin run -- echo plain && dunlin submit job.sub >&2 && dunlin wait >&2 && dunlin logs 2.0
                dunlin serve --stop""".formatted(LAUNCHER));

        Result result = shell("unshare -m sh script");

        assertThat(result.out()).as(result.err()).isEqualTo("plain\nhello\n");
    }

    @Test
    void aCLibraryThatCannotBeUsedIsNamedWithoutAStackTrace() throws Exception {
        // The calls cannot be linked, as with a C library that lacks one of them.
        environment.put("JAVA_TOOL_OPTIONS", "-Djna.nounpack=true -Djna.nosys=true");

        assertThat(dunlin("submit", "--", "true").err())
                .contains("needs 64-bit Linux with glibc 2.34")
                .doesNotContain("LinkError", "\tat ");
    }

    @Test
    @Timeout(60)
    void tooManyAttributesAreRefusedAtOnce() throws Exception {
        for (int count : List.of(20_000, 900)) {
            write(
                    "job.sub",
                    "executable = /bin/true\n"
                            + IntStream.range(0, count)
                                    .mapToObj("+A%d = 1\n"::formatted)
                                    .collect(Collectors.joining()) + "queue 20000");

            assertThat(shell("timeout 20 dunlin submit job.sub").err())
                    .containsPattern("job.sub:\\d+: .*at most \\d+ attributes");
        }
    }

    @Test
    void theApiRefusesWhatMeansNothingAndNamesWhatIsMissing() throws Exception {
        serve();
        Web web = new Web(
                ServerAddress.of(servers.home()).orElseThrow().url(),
                Files.readString(home.resolve("token")).strip());
        String good = """
                {"common": {"program": {"executable": "true", "argv": [], "cwd": "/"}, "inherited": {}, "env": {},
                "streams": {"unnamed": "kept"}, "request": {"millicores": 1}, "matching": {"attrs": {}},
                "handling": {"queue": ""}, "transfer": {"mode": "NO"}}, "jobs": [{}], "after": []}""";
        UnaryOperator<String> answer = body -> {
            try {
                return web.send("POST", "/api/v1/submissions", body).body();
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
        };

        assertThat(answer.apply(good)).contains("\"submission\":1");
        assertThat(answer.apply(good.replace("\"millicores\": 1", "\"millicores\": 0")))
                .contains("millicores must be above 0");
        assertThat(answer.apply(good.replace("\"NO\"", "\"banana\""))).contains("must be YES, NO or IF_NEEDED");
        assertThat(answer.apply(good.replace("\"matching\"", "\"other\""))).contains("lacks its matching");
        assertThat(answer.apply(good.replace("\"env\": {}", "\"env\": {\"DUNLIN_TOKEN\": \"x\"}")))
                .contains("cannot be given DUNLIN_TOKEN");
    }
}
