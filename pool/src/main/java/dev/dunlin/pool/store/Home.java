package dev.dunlin.pool.store;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.supervisor.ProcessIdentity;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The directory with a pool's state. Everything in it is readable by its owner alone. */
public record Home(Path directory) {
    private static final FileAttribute<Set<PosixFilePermission>> PRIVATE_DIRECTORY = permissions("rwx------");
    private static final FileAttribute<Set<PosixFilePermission>> PRIVATE_FILE = permissions("rw-------");

    public static Home of(Map<String, String> environment) {
        String named = environment.getOrDefault("DUNLIN_HOME", "");
        String state = environment.getOrDefault("XDG_STATE_HOME", "");
        Path directory = !named.isEmpty()
                ? Path.of(named)
                : state.startsWith("/")
                        ? Path.of(state, "dunlin")
                        : Path.of(
                                environment.getOrDefault("HOME", System.getProperty("user.home")),
                                ".local/state/dunlin");
        return new Home(directory.toAbsolutePath());
    }

    /** Makes it if it is missing, and refuses one that is another user's or another machine's. */
    public Home prepare() {
        try {
            HomeMachine.claim(makePrivate());
            return this;
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    /** Makes it if it is missing, and refuses one in which somebody else could put files. */
    public Home makePrivate() {
        try {
            Files.createDirectories(directory);
            if (!Files.getAttribute(directory, "unix:uid").equals(UnixAccounts.uid())) {
                throw PoolException.failed(
                        directory + " belongs to another user; set DUNLIN_HOME, or DUNLIN_SERVER to use their pool");
            }
            // A directory that has other uses keeps its permissions.
            if (requireNonNull(directory.toFile().list()).length == 0) {
                Files.setPosixFilePermissions(directory, PRIVATE_DIRECTORY.value());
            } else if (Files.getPosixFilePermissions(directory).contains(PosixFilePermission.OTHERS_WRITE)) {
                throw PoolException.failed(
                        "anybody can write to " + directory + "; set DUNLIN_HOME to a directory of your own");
            }
            return this;
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    public Path database() {
        return directory.resolve("pool.db");
    }

    public Path policy() {
        return directory.resolve("policy.yaml");
    }

    public Path serverLog() {
        return directory.resolve("server.log");
    }

    /** The server's and each supervisor's, which need not exist. */
    public List<Path> logs() {
        return Stream.concat(
                        Stream.of(serverLog()),
                        accounts().stream()
                                .map(account -> accountDirectory(account).resolve("log")))
                .toList();
    }

    /** The accounts that have a directory here. */
    List<String> accounts() {
        return List.of(Objects.requireNonNullElse(path("accounts").toFile().list(), new String[0]));
    }

    public Path path(String name) {
        return directory.resolve(name);
    }

    /** Where one account's supervisor works. */
    public Path accountDirectory(String account) {
        return directory.resolve("accounts").resolve(account);
    }

    public Path makeAccountDirectory(String account) {
        return privateDirectory(accountDirectory(account));
    }

    /** Makes it if it is missing. */
    public Path privateDirectory(Path path) {
        try {
            return Files.createDirectories(path, PRIVATE_DIRECTORY);
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    /** Makes it empty if it is missing. */
    public Path privateFile(Path file) {
        try {
            return Files.createFile(file, PRIVATE_FILE);
        } catch (FileAlreadyExistsException there) {
            return file;
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    /** A reader finds the old contents or the new, even after a power cut. */
    public void replace(String name, byte[] contents) {
        try {
            Path draft = Files.write(
                    privateFile(path(name + "." + ProcessIdentity.OWN.pid() + ".new")),
                    contents,
                    StandardOpenOption.TRUNCATE_EXISTING,
                    StandardOpenOption.SYNC);
            Files.move(draft, path(name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    public PoolException unusable(IOException failure) {
        String cause = failure instanceof AccessDeniedException
                ? "permission denied"
                : failure instanceof FileAlreadyExistsException ? "it is not a directory" : failure.getMessage();
        return PoolException.failed("cannot keep Dunlin's files in " + directory + ": " + cause);
    }

    private static FileAttribute<Set<PosixFilePermission>> permissions(String letters) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(letters));
    }
}
