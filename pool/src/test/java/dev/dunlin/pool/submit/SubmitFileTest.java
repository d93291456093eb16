package dev.dunlin.pool.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In these texts " ## " is a line break, and the first line names an executable. */
@Timeout(60)
class SubmitFileTest {
    @TempDir
    Path directory;

    /** Each was checked against condor_submit 25.7.2. */
    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            arguments = $(x:def) $(y:$(z:q)) $(DOLLAR)(a) $$(Memory) $(a-b) $(JobId) ## queue -> def q $(a) $$(Memory) $(a-b) 7.0
            n = 1 ## v1 = one ## arguments = $(v$(n)) $ENV(NO:d) ## queue -> one d
            x = 3*4 ## arguments = $INT(x,%04d) $INT(x,a%xb) $REAL(x,%.2f) $REAL(1.0/3) $REAL(1e20) $REAL(x,%e) ## queue -> 0012 acb 12.00 0.3333333333333333 1E+20 1.200000e+01
            f = /a/b/c/d.tar.gz ## arguments = $Fdd(f) $Fpb(f) $Fxb(f) $Fdn(f) $Fqan(f) ## queue -> b/c/ /a/b/c gz c/d.tar 'd.tar'
            arguments = $(Item)$(ItemIndex) ## queue in [1::2] (a, b, c, d) -> b1; d3
            arguments = [$(x)][$(y)][$(z)] ## queue x,y,z from ( ## a,,c d ## ) -> [a][][c d]
            arguments = $(Item) ## queue 1+1 from echo a | -> a; a
            arguments = $(Item) ## queue matching [i-k]o?.* *.sub -> job.sub
            if version > 25.7 ## arguments = a ## elif ! defined z ## arguments = b ## else ## arguments = c ## endif ## queue -> b
            """)
    void whatTheOracleDoesNotShow(String text, String arguments) {
        assertThat(read(text).jobs().stream()
                        .map(job -> String.join(" ", job.program().argv())))
                .containsExactly(arguments.split("; "));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            arguments = a -> 2: there is no queue statement
            junk here ## queue -> 2: "junk here" is not NAME = VALUE
            periodic_remove = a b ## queue -> 2: periodic_remove: expected an operator
            arguments2 = "a b" ## queue -> 2: arguments2 is not implemented
            request_licences = 1 ## queue -> 2: request_licences is not implemented
            universe = grid ## queue -> 2: universe: "grid" is not implemented
            ## request_memory = 4 gigs ## queue -> 3: request_memory: "4 gigs" is not a size
            request_memory = $(m) ## queue m in (1, lots) -> 2: request_memory: "lots" is not a number, nor an expression that gives one before the job has a machine (for the item "lots")
            arguments = a "b c" ## queue -> 2: arguments: a double quote is not escaped
            arguments = "a 'b" ## queue -> 2: arguments: a single quote is not closed
            +Site = north pole ## queue -> 2: MY.Site: expected an operator
            initialdir = absent ## queue -> 2: initialdir: there is no directory
            queue x from absent.csv -> 2: absent.csv: no such file
            queue in ( ## a -> 2: this list is not closed
            if true ## queue -> 2: this if has no endif
            queue 1000000000000 -> 2: a submission may have at most 250000 jobs
            include : job.sub -> 2: includes are nested more than 20 deep
            queue from yes | -> 2: yes: a file, with all that it reads, may have at most 32 MiB
            a = $(b) ## b = $(a) ## arguments = $(a) ## queue -> 4: arguments: macros are nested more than 100 deep
            gang_size = 3 ## queue 2 -> 2: gang_size: there are only 2 jobs
            """)
    void aFaultIsRefusedWithItsLineAndCause(String text, String message) {
        assertThatThrownBy(() -> read(text))
                .isInstanceOf(InputException.class)
                .hasMessageStartingWith("job.sub:" + message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"x", "$(Item)"})
    void macrosThatDoubleAreRefusedWhetherOrNotTheyComeToAnything(String seed) {
        String doubling = IntStream.range(0, 60)
                .mapToObj(step -> "a" + step + " = $(a" + (step + 1) + ")$(a" + (step + 1) + ") ## ")
                .collect(Collectors.joining());

        assertThatThrownBy(() -> read(doubling + "a60 = " + seed + " ## arguments = $(a0) ## queue"))
                .hasMessageMatching("job.sub:63: .*(at most|limits).*");
    }

    @Test
    void anotherEncodingIsRefusedAtItsLine() throws IOException {
        Files.writeString(directory.resolve("items"), "one\r\nMüller\r\n", StandardCharsets.ISO_8859_1);

        assertThatThrownBy(() -> read("queue from items")).hasMessage("job.sub:2: items:2: this is not UTF-8 text");
    }

    @Test
    void whatIsIgnoredOrWouldFailIsSaid() {
        ParsedJobs result = read(
                "notification = never ## requst_cpus = 2 ## output = absent/out ## queue a, b in (1;2) ## priority = 1");

        assertThat(result.warnings())
                .containsExactly(
                        "job.sub:5: the item \"1;2\" has 1 of 2 values, so the rest are empty; commas and spaces separate values",
                        "job.sub:2: notification is not implemented, and is ignored",
                        "job.sub:3: requst_cpus is neither a command nor used as a macro; did you mean request_cpus?",
                        "job.sub:6: priority comes after the last queue statement, and has no effect");
        assertThat(read("queue a, b from ( ## , ## \"x y\",z ## )").warnings())
                .hasSize(2)
                .anyMatch(text -> text.endsWith("all empty"))
                .anyMatch(text -> text.contains("keeps its quotes"));
        assertThat(result.faults()).singleElement().asString().startsWith("job.sub:4: output: cannot write");
    }

    @Test
    void aHeaderOrASpaceInACellIsWarnedOfAndQuotesAreBlamedForTheFaultThatTheyCause() {
        assertThat(read("arguments = $(a) $(b) ## queue a,b from ( ## A,b ## resnet 50,10 ## 1,2 ## )")
                        .warnings())
                .hasSize(2)
                .anyMatch(text -> text.contains("looks like a header"))
                .anyMatch(text -> text.contains("more than 2 values"));
        assertThatThrownBy(() -> read("arguments = $(a) $(b) ## queue a,b from ( ## 1,\"x\" ## )"))
                .hasMessageContaining("keeps its quotes");
    }

    @Test
    void memoryMayBeSpelledAsOnTheCommandLine() {
        assertThat(read("request_memory = $(m) ## queue m in (4Gi, 4GiB, 4GB)").jobs())
                .extracting(job -> job.request().memoryMib())
                .containsExactly(4_096L, 4_096L, 4_096L);
    }

    @Test
    void durationsAndGangsAreCommandsUnlessTheFileUsesThemAsMacros() {
        ParsedJobs own = read("duration = 1h30m ## allowed_execute_duration = 2 * 60 ## gang = true ## queue 3");
        ParsedJobs macros = read("duration = long ## gang = red ## arguments = $(duration) $(gang) ## queue");

        assertThat(own.gangSize()).isEqualTo(3);
        assertThat(own.jobs().get(0).handling().durationSeconds()).isEqualTo(5_400);
        assertThat(own.jobs().get(0).handling().allowedSeconds()).isEqualTo(120);
        assertThat(macros.gangSize()).isZero();
        assertThat(macros.jobs().get(0).handling().durationSeconds()).isNull();
        assertThat(read("universe = parallel ## machine_count = 2 ## arguments = $(Node) ## queue")
                        .jobs())
                .extracting(job -> job.program().argv().get(0))
                .containsExactly("0", "1");
    }

    @Test
    void anyWordsSurviveTheNewQuoting() {
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            List<String> words = Stream.generate(() -> randomText(random, "ab '\"\\\t;=é()", 6))
                    .limit(1 + random.nextInt(4))
                    .toList();
            UnaryOperator<String> quoted = word -> "'" + word.replace("'", "''").replace("\"", "\"\"") + "'";

            JobSpec job = read("arguments = \"" + words.stream().map(quoted).collect(Collectors.joining(" "))
                            + "\"\nenvironment = \"V=" + quoted.apply(words.get(0)) + "\"\nqueue")
                    .jobs()
                    .get(0);

            assertThat(job.program().argv()).as("seed %d", seed).isEqualTo(words);
            assertThat(job.env()).as("seed %d", seed).isEqualTo(Map.of("V", words.get(0)));
        }
    }

    @Test
    void aDamagedFileGivesJobsThatThePoolAcceptsOrAnErrorWithItsLine() {
        String whole =
                "n = $(Step)+1\narguments = \"$INT(n,%02d) '$Fnx(f)' $CHOICE(Step,a,b) $SUBSTR(f,1)\"\nif defined n\n+A = {1, \"x\"}\nendif\n"
                        + "request_memory = 1.5 GB\nenvironment = A=1;B=$(f:x)\nqueue 2 f, g from [:2] (\na/b.c d\ne\n)";
        int refused = 0;
        for (int seed = 0; seed < 2_000; seed++) {
            Random random = new Random(seed);
            int at = random.nextInt(whole.length() - 2);
            try {
                ParsedJobs result = read(whole.substring(0, at)
                        + randomText(random, "$()[]:,\"'\\\n =-9%", 3)
                        + whole.substring(at + random.nextInt(3)));
                if (!result.jobs().isEmpty()) {
                    assertThatCode(Submission.of(0, result.jobs(), List.of(), result.gangSize(), false)::check)
                            .as("seed %d", seed)
                            .doesNotThrowAnyException();
                }
            } catch (InputException bad) {
                assertThat(bad).as("seed %d", seed).hasMessageMatching("(?s)job.sub:\\d+: .+");
                refused++;
            }
        }
        assertThat(refused).isBetween(200, 1_800);
    }

    @Test
    void htcondorsOtherSpellingsMeanTheSame() {
        ParsedJobs other = read(
                "get_env = true ## should_transfer_files = True ## TransferInputFiles = job.sub ## TransferOutputFiles = b ## queue");

        assertThat(other.warnings()).isEmpty();
        assertThat(other)
                .isEqualTo(
                        read(
                                "getenv = true ## should_transfer_files = YES ## transfer_input_files = job.sub ## transfer_output_files = b ## queue"));
    }

    private static String randomText(Random random, String alphabet, int longest) {
        return random.ints(random.nextInt(longest), 0, alphabet.length())
                .mapToObj(at -> alphabet.substring(at, at + 1))
                .collect(Collectors.joining());
    }

    private ParsedJobs read(String text) {
        try {
            Files.writeString(
                    directory.resolve("job.sub"), "executable = /bin/sh\n" + text.replaceAll("(^| )## ", "\n"));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return new SubmitFile("job.sub", List.of(), new Submitter(directory, Map.of(), InputStream.nullInputStream()))
                .read(7);
    }
}
