package dev.dunlin.pool.submit;

import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A submit file, which can be read into jobs again once its submission's number is known. */
public final class SubmitFile {
    final String name;
    final List<String> assignments;
    final Submitter submitter;
    final SubmitSources sources;
    Map<String, String> macros = Map.of();
    List<String> appended = List.of();

    @Nullable
    CsvTable table;

    @Nullable
    List<String> inline;

    int inlineAfterLine;

    @Nullable
    String ending;

    /**
     * @param name of the file, or - for standard input
     * @param assignments NAME=VALUE, which go before the file's first line
     */
    public SubmitFile(String name, List<String> assignments, Submitter submitter) {
        this.name = name;
        this.assignments = assignments;
        this.submitter = submitter;
        sources = new SubmitSources(submitter);
    }

    /** Macros by their names in lower case, which the file need not use. */
    public SubmitFile withMacros(Map<String, String> builtIn) {
        macros = builtIn;
        return this;
    }

    /** Lines that go before each queue statement. */
    public SubmitFile appending(List<String> lines) {
        appended = lines;
        return this;
    }

    /** A queue statement for a file that has none. */
    public SubmitFile endingWith(@Nullable String queue) {
        ending = queue;
        return this;
    }

    /** Has each queue statement make its jobs once for each row. */
    public SubmitFile forEachRowOf(@Nullable CsvTable rows) {
        table = rows;
        return this;
    }

    /** Its text is a part of the named file, and need not end with a queue statement. */
    public SubmitFile inline(List<String> lines, int afterLine) {
        inline = lines;
        inlineAfterLine = afterLine;
        return endingWith("queue");
    }

    /**
     * Its jobs, for a submission of this number.
     *
     * @throws InputException with the file, line and cause
     */
    public ParsedJobs read(long number) {
        sources.startPass();
        return new Interpreter(this, Long.toString(number)).run();
    }

    /**
     * Reads it while the files that it names may yet be made. Empty if it depends on what one of those will hold.
     *
     * @throws InputException for a fault that no such file could mend
     */
    public Optional<ParsedJobs> readEarly() {
        sources.early = true;
        try {
            return Optional.of(read(1)).filter(jobs -> !sources.incomplete);
        } catch (InputException fault) {
            if (sources.incomplete) {
                return Optional.empty();
            }
            throw fault;
        }
    }
}
