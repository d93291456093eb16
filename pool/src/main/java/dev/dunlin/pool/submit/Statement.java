package dev.dunlin.pool.submit;

import dev.dunlin.runtime.input.InputException;

/** One statement of a submit file, with its continuation lines joined, and where it starts. */
public record Statement(String source, int number, String text) {
    public InputException error(String cause) {
        return InputException.at(source, number, cause);
    }

    public String warning(String cause) {
        return source + ":" + number + ": " + cause;
    }

    Statement with(String newText) {
        return new Statement(source, number, newText);
    }
}
