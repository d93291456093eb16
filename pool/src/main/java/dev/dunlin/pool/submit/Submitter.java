package dev.dunlin.pool.submit;

import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;

/** Where a submit file is read from: relative paths start in the submitter's directory, as in HTCondor. */
public record Submitter(Path directory, Map<String, String> environment, InputStream input) {}
