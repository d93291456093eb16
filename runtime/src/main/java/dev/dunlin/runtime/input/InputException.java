package dev.dunlin.runtime.input;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;

/** A user's input cannot be used. The message says where and why, and is all that the user is shown. */
public final class InputException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public InputException(String message) {
        super(message);
    }

    public static InputException at(String source, int line, String cause) {
        return new InputException(source + ":" + line + ": " + cause);
    }

    public static InputException unreadable(String source, IOException failure) {
        String cause = failure instanceof NoSuchFileException
                ? "no such file or directory"
                : failure instanceof AccessDeniedException
                        ? "permission denied"
                        : failure instanceof CharacterCodingException
                                ? "this is not UTF-8 text"
                                : "cannot be read: " + failure.getMessage();
        return new InputException(source + ": " + cause);
    }
}
