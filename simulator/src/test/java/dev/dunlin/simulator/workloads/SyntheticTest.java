package dev.dunlin.simulator.workloads;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SyntheticTest {
    @Test
    void aSeedAlwaysGivesTheSameJobs() {
        List<TimedJob> jobs = made(new TraceOptions().seed(7)).jobs();

        assertThat(made(new TraceOptions().seed(7)).jobs()).isEqualTo(jobs);
        assertThat(made(new TraceOptions().seed(8)).jobs()).isNotEqualTo(jobs);
    }

    @Test
    void thereAreGangsUrgentJobsAndUnequalUsersAtNinetyPercentLoad() {
        TimedWorkload workload = made(new TraceOptions());
        Collection<Long> jobsByUser = workload.jobs().stream()
                .collect(groupingBy(TimedJob::owner, counting()))
                .values();

        assertThat(workload.load()).hasValueCloseTo(0.9, within(1e-6));
        assertThat(workload.jobs()).anyMatch(job -> job.tasks() > 1).anyMatch(job -> job.priority() > 0);
        assertThat(Collections.max(jobsByUser)).isGreaterThan(5 * Collections.min(jobsByUser));
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1", "500, 1, 3", "500, 2, 1", "500, 100, 48"})
    void everyJobFitsTheCluster(int jobs, int nodes, int cores) {
        assertThat(made(new TraceOptions().jobs(jobs).nodes(nodes).coresPerNode(cores))
                        .jobs())
                .hasSize(jobs)
                .allMatch(job -> job.tasks() <= nodes && job.coresPerTask() >= 1 && job.coresPerTask() <= cores);
    }

    private static TimedWorkload made(TraceOptions options) {
        return (TimedWorkload) Traces.read(List.of(Traces.SYNTHETIC), options);
    }
}
