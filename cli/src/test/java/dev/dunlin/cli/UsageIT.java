package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.jobs.JobState;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class UsageIT extends OnLauncher {
    @Test
    void everyAttemptCountsWithOrWithoutAServer() throws Exception {
        serve("--cpus", "4");
        write(
                "job.sub",
                "shell = sleep 1; exit 1\nrequest_cpus = 2\nmax_retries = 2\naccounting_group = =sum\nqueue\n");
        dunlin("submit", "job.sub").succeeds();
        JobView job = awaitState("1.0", JobState.FAILED);

        double coreSeconds = coreSeconds();
        servers.stop();

        assertThat(job.attempts()).isEqualTo(3);
        assertThat(coreSeconds).isGreaterThanOrEqualTo(6);
        assertThat(coreSeconds()).isCloseTo(coreSeconds, within(1e-6));
        assertThat(dunlin("usage", "--by", "queue", "-o", "csv").out())
                .startsWith("queue,core_hours,gpu_hours\n")
                .doesNotContain("\n=");
        assertThat(dunlin("usage", "--since", "2020-01-01", "--until", "2020-02-01")
                        .out())
                .startsWith("Nothing ran from 2020-01-01");
    }

    @Test
    void aRunningJobCountsUpToNow() throws Exception {
        serve();
        dunlin("submit", "--", "sleep", "600").succeeds();
        awaitState("1.0", JobState.RUNNING);

        double first = coreSeconds();

        assertThat(first).isPositive().isLessThan(coreSeconds());
    }

    @Test
    void aJobThatEndsWhileNoServerIsUpStopsCounting() throws Exception {
        serve();
        dunlin("submit", "--", "sh", "-c", "echo $$ > pid; until [ -e go ]; do sleep 0.05; done")
                .succeeds();
        ProcessHandle job = awaitProcessIn("pid");
        servers.stop();
        assertThat(coreSeconds()).isLessThan(coreSeconds());

        write("go", "");
        awaitEnd(job);

        eventually(() -> assertThat(coreSeconds()).isPositive().isEqualTo(coreSeconds()));
    }

    @Test
    void aPeriodThatCannotBeReadIsRefused() throws Exception {
        assertThat(dunlin("usage", "--since", "march").err()).contains("--since: \"march\" is not a span");
        assertThat(dunlin("usage", "--since", "1d", "--until", "2d").status()).isEqualTo(2);
    }

    private double coreSeconds() throws Exception {
        return 3_600
                * dunlin("usage", "-o", "json")
                        .json()
                        .at("/accounts/0/core_hours")
                        .asDouble();
    }
}
