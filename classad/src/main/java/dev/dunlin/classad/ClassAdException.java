package dev.dunlin.classad;

/** An expression does not parse, or is past a limit. The message says why. */
public final class ClassAdException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean syntax;

    private ClassAdException(String message, boolean syntax) {
        super(message);
        this.syntax = syntax;
    }

    static ClassAdException syntax(String cause, int offset) {
        return new ClassAdException(cause + " at character " + (offset + 1), true);
    }

    static ClassAdException limit(String message) {
        return new ClassAdException(message, false);
    }

    public boolean isSyntax() {
        return syntax;
    }
}
