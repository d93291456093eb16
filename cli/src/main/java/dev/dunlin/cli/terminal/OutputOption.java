package dev.dunlin.cli.terminal;

import picocli.CommandLine.Option;

/** The {@code -o} option of every command that prints. */
public final class OutputOption {
    public enum Format {
        TEXT,
        JSON
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            order = 90,
            description = "text (the default) or json.")
    private Format format = Format.TEXT;

    public boolean isJson() {
        return format == Format.JSON;
    }
}
