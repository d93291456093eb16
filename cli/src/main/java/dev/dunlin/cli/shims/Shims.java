package dev.dunlin.cli.shims;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.submit.BatchScriptReader;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.htcondor.HtCondor;
import dev.dunlin.pool.client.FrontEnd;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.slurm.Slurm;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The front ends, and the scripts that call them. */
public final class Shims {
    /** The first argument with which a script calls Dunlin. The front end and the command follow. */
    public static final String CALL = "shim";

    private static final String MARK = "# Written by 'dunlin shims'.";

    /** Bash puts its own options in these variables, and a job would then lose a {@code set -e} that they export. */
    private static final String KEEP_OPTIONS = """
            dunlin_env=()
            while IFS= read -rd '' dunlin_variable; do
              case $dunlin_variable in SHELLOPTS=* | BASHOPTS=*) dunlin_env=("${dunlin_env[0]:-/usr/bin/env}" "${dunlin_env[@]:1}" "$dunlin_variable") ;; esac
            done </proc/$$/environ
            """;

    private Shims() {}

    public static int run(String frontEnd, String command, List<String> arguments, Terminal terminal) {
        FrontEnd chosen = named(frontEnd);
        try {
            return chosen.run(command, arguments, new TerminalContext(terminal));
        } catch (InputException | PoolException refusal) {
            terminal.err().println(chosen.refusal(command, Terminal.printable(String.valueOf(refusal.getMessage()))));
            return ExitStatus.FAILED;
        } finally {
            terminal.out().flush();
        }
    }

    public static BatchScriptReader batchScripts(Terminal terminal) {
        return (file, arguments) -> Slurm.readScript(file, arguments, new TerminalContext(terminal));
    }

    static FrontEnd named(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "slurm" -> new Slurm();
            case "htcondor", "condor" -> new HtCondor();
            default -> throw new InputException(Field.quote(name) + " is neither slurm nor htcondor");
        };
    }

    /** Refuses to replace a command that is not one of these. */
    static void write(FrontEnd frontEnd, Path directory) {
        String launcher = System.getProperty("dunlin.launcher");
        if (launcher == null) {
            throw PoolException.failed("start Dunlin with its launcher, which the commands need to call");
        }
        boolean isBash = FrontEnd.interpreterLine().contains("bash");
        try {
            Map<Path, byte[]> changed = new LinkedHashMap<>();
            for (String command : frontEnd.commands()) {
                Path file = directory.resolve(command);
                // Asked first, since another command may be writing the same scripts.
                boolean exists = Files.exists(file, LinkOption.NOFOLLOW_LINKS);
                byte[] old = exists && Files.isRegularFile(file) ? Files.readAllBytes(file) : new byte[0];
                if (exists && !new String(old, UTF_8).contains(MARK)) {
                    throw new InputException(file + " is another program; choose a directory without it");
                }
                String call = (isBash ? "\"${dunlin_env[@]}\" " : "")
                        + ShellWords.join(List.of(launcher, CALL, frontEnd.name(), command));
                byte[] script = (FrontEnd.interpreterLine() + MARK + "\n" + (isBash ? KEEP_OPTIONS : "")
                                + frontEnd.script(command, call) + "\n")
                        .getBytes(UTF_8);
                if (!Arrays.equals(old, script)) {
                    changed.put(file, script);
                }
            }
            Files.createDirectories(directory);
            for (Map.Entry<Path, byte[]> script : changed.entrySet()) {
                // A job may be running the old one.
                Path draft = Files.write(Files.createTempFile(directory, ".dunlin-", ""), script.getValue());
                Files.move(
                        Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rwxr-xr-x")),
                        script.getKey(),
                        StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException failure) {
            throw PoolException.failed("cannot write to " + directory + ": "
                    + (failure instanceof AccessDeniedException ? "permission denied" : failure.toString()));
        }
    }
}
