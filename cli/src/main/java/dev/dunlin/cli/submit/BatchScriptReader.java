package dev.dunlin.cli.submit;

import dev.dunlin.pool.submit.ParsedJobs;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** Reads a script that says in its comments what it asks for. */
public interface BatchScriptReader {
    /** Gives its jobs for a submission's number. Empty if the file is no such script. */
    Optional<LongFunction<ParsedJobs>> read(String file, List<String> arguments);
}
