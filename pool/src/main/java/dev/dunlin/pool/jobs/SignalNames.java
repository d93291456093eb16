package dev.dunlin.pool.jobs;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Linux's signals, as numbered on x86 and Arm. */
public final class SignalNames {
    private static final List<String> NAMES = List.of(
            "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ"
                    .split(" "));

    private SignalNames() {}

    /** Takes a number, or a name with or without SIG. */
    public static int parse(String text) {
        int number = text.matches("[1-9]|[1-5]\\d|6[0-4]")
                ? Integer.parseInt(text)
                : 1 + NAMES.indexOf(text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", ""));
        if (number == 0) {
            throw new InputException(Field.quote(text) + " is not a signal such as SIGINT or 2");
        }
        return number;
    }

    /** Such as SIGKILL; empty for one that has no usual name. */
    public static Optional<String> of(int number) {
        return number < 1 || number > NAMES.size() ? Optional.empty() : Optional.of("SIG" + NAMES.get(number - 1));
    }
}
