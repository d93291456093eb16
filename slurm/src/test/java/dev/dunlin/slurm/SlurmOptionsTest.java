package dev.dunlin.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.runtime.input.InputException;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmOptionsTest {
    @ParameterizedTest
    @ValueSource(strings = {"--job-name=a", "--job-name a", "--job=a", "-J a", "-Ja", "-HJa", "-J b -J a"})
    void anOptionHasManySpellings(String line) {
        assertThat(options(line).value("job-name")).contains("a");
    }

    @Test
    void whatFollowsTheScriptIsItsOwn() {
        Getopt options = options("-c2 job.sh --mem=5");
        assertThat(options.given()).containsExactly("cpus-per-task");
        assertThat(options.operands).containsExactly("job.sh", "--mem=5");
    }

    @ParameterizedTest
    @CsvSource({"90,5400", "5:30,360", "2:00:00,7200", "1-12,129600", "1-0:30,88200", "UNLIMITED,0"})
    void aTimeIsRoundedUpToMinutes(String text, long seconds) {
        assertThat(SlurmValues.limitSeconds(text)).isEqualTo(seconds);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--mem=4000|1|0|4000",
                "-n 2 -c 3 --mem-per-cpu=1GB|6|0|6144",
                "--ntasks-per-node=4 --mem=1500K|4|0|2",
                "--gres=gpu:a100:2 --cpus-per-gpu=4 --mem-per-gpu=1g|8|2|2048",
                "--gres=gpu:v100 -p long -A lab --qos=high --mail-type=ALL -N 1-4|1|1|",
                "-n 3 --gpus-per-task=1 --overcommit|1|3|"
            })
    void aRequestComesToCoresGpusAndMemory(String line, int cpus, int gpus, Long memoryMib) {
        assertThat(allocationOf(line))
                .returns(cpus, Allocation::cpus)
                .returns(gpus, Allocation::gpus)
                .returns(memoryMib, Allocation::memoryMib);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--nodes=2|one machine",
                "-n 8 --ntasks-per-node=4|needs several nodes",
                "--deadline=noon|could run after it",
                "--container=image|would run outside it",
                "--gres=fpga:1|only generic resource is gpu",
                "--mem=1G --mem-per-cpu=1G|mutually exclusive",
                "--mem=1.5G|is not a size",
                "-c 0|from 1 to a million",
                "--me=1|ambiguous",
                "--colour|is unknown",
                "--time|requires an argument",
                "--hold=yes|takes no argument"
            })
    void aRefusalGivesItsReason(String line, String reason) {
        assertThatThrownBy(() -> allocationOf(line))
                .isInstanceOf(InputException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void anArrayTakesListsAndSteps() {
        assertThat(SlurmValues.indexes("9,1-2,10-21:5,2")).containsExactly(1, 2, 9, 10, 15, 20);
        assertThat(SlurmValues.ranges(List.of(1, 2, 3, 9, 11, 12))).isEqualTo("1-3,9,11-12");
        assertThatThrownBy(() -> SlurmValues.indexes("5-1")).hasMessageContaining("nor a range");
        assertThatThrownBy(() -> SlurmValues.indexes("0-9999999")).hasMessageContaining("at most");
    }

    @Test
    void directivesEndAtTheFirstCommand() {
        BatchScript script = script("#!/bin/sh\n\n#SBATCH -J 'a b' # -t 1\n##SBATCH -c 2\ntrue\n#SBATCH -n 2\n");
        assertThat(script.options().given()).containsExactly("job-name");
        assertThat(script.options().value("job-name")).contains("a b");
        assertThat(script.warnings()).singleElement().asString().startsWith("job:6:");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\r\n", "\r"})
    void aScriptWithOtherLineEndsRuns(String end) {
        BatchScript script = script("\ufeff#!/bin/sh\n#SBATCH -J a\ntrue\n".replace("\n", end));
        assertThat(Base64.getDecoder().decode(script.base64()))
                .asString(UTF_8)
                .isEqualTo("#!/bin/sh\n#SBATCH -J a\ntrue\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "#SBATCH -J \"open|not closed",
                "#SBATCH --time = 5|Unrecognized option",
                "#SBATCH hetjob|several components",
                "#PBS -l walltime=1:00:00|would be lost"
            })
    void aBadDirectiveIsRefusedWithItsLine(String line, String reason) {
        assertThatThrownBy(() -> script("#!/bin/sh\n" + line + "\n")).hasMessageContainingAll("job:2", reason);
    }

    private static BatchScript script(String text) {
        return BatchScript.of("job", text.getBytes(UTF_8));
    }

    private static Getopt options(String line) {
        return SbatchOptions.ofSbatch().read(List.of(line.split(" ")), true);
    }

    private static Allocation allocationOf(String line) {
        Getopt options = options(line);
        SbatchOptions.refuseWhatWouldBeLost(options);
        return Allocation.of(options, () -> {
            throw new AssertionError("only a job that wants all of something needs to know the machine");
        });
    }
}
