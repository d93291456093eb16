package dev.dunlin.pool.supervisor;

import static java.util.Objects.requireNonNull;

import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.Field;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** A task's latest checkpoint, as one file, so that it is replaced and moved between pools whole or not at all. */
public final class CheckpointArchive {
    /** A guest's lies beside its directory under this name. */
    public static final String IN_SANDBOX = "checkpoint";

    private final BackendCommand.@Nullable Checkpoint checkpoint;
    private final Path directory;
    private final Path file;

    /** What was at the top of the directory before the task began, with when each was changed. */
    private Map<Path, FileTime> given = Map.of();

    /** @param home the supervisor's directory */
    CheckpointArchive(BackendCommand.Start start, Path home) {
        checkpoint = start.checkpoint();
        directory = Path.of(start.directory()).normalize();
        file = start.lease() == null
                ? KeptOutput.checkpoint(home, start.attempt().task())
                : directory.resolveSibling(IN_SANDBOX);
    }

    boolean isAskedFor(@Nullable Integer exitCode) {
        return checkpoint != null && Objects.equals(exitCode, checkpoint.exitCode());
    }

    /** Puts the saved files into the task's directory, and returns whether there were any. */
    boolean restore() throws IOException {
        if (checkpoint == null || !checkpoint.saved()) {
            return false;
        }
        given = checkpoint.files() == null ? topFiles() : Map.of();
        if (!Files.exists(file)) {
            return false;
        }
        try (ZipFile archive = new ZipFile(file.toFile())) {
            for (ZipEntry entry : Collections.list(archive.entries())) {
                Path target = directory.resolve(entry.getName()).normalize();
                if (!target.startsWith(directory) || !isOwn(target, checkpoint.files())) {
                    throw new IOException("its checkpoint holds " + Field.quote(entry.getName())
                            + ", which is not one of its checkpoint's files");
                }
                Files.createDirectories(entry.isDirectory() ? target : requireNonNull(target.getParent()));
                if (!entry.isDirectory()) {
                    try (InputStream contents = archive.getInputStream(entry)) {
                        Files.copy(contents, target, StandardCopyOption.REPLACE_EXISTING);
                    }
                    target.toFile().setExecutable("x".equals(entry.getComment()));
                }
            }
        }
        return true;
    }

    /** Returns once the new checkpoint would survive a power cut. Until then the old one stands. */
    void save() throws IOException {
        if (checkpoint == null || !checkpoint.saved()) {
            return;
        }
        Path draft = Path.of(file + ".new");
        try (FileOutputStream disk = new FileOutputStream(draft.toFile());
                ZipOutputStream archive = new ZipOutputStream(new BufferedOutputStream(disk, 1 << 16))) {
            archive.setLevel(Deflater.NO_COMPRESSION);
            for (Path path : toSave(checkpoint.files())) {
                boolean isFile = !Files.isDirectory(path);
                ZipEntry entry = new ZipEntry(directory.relativize(path) + (isFile ? "" : "/"));
                entry.setComment(Files.isExecutable(path) ? "x" : "");
                archive.putNextEntry(entry);
                if (isFile) {
                    Files.copy(path, archive);
                }
            }
            archive.finish();
            archive.flush();
            disk.getFD().sync();
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** An archive that comes from another pool must not write anything else. */
    private boolean isOwn(Path path, @Nullable List<String> listed) {
        return listed == null
                ? directory.equals(path.getParent())
                : listed.stream()
                        .anyMatch(
                                name -> path.startsWith(directory.resolve(name).normalize()));
    }

    private Set<Path> toSave(@Nullable List<String> listed) throws IOException {
        Set<Path> paths = new TreeSet<>();
        if (listed == null) {
            topFiles().forEach((path, changed) -> {
                if (!changed.equals(given.get(path))) {
                    paths.add(path);
                }
            });
            return paths;
        }
        for (String name : listed) {
            Path top = directory.resolve(name).normalize();
            // A listed output need not exist before the task's end.
            try (Stream<Path> tree =
                    Files.exists(top) ? Files.walk(top, FileVisitOption.FOLLOW_LINKS) : Stream.empty()) {
                tree.filter(path -> !path.equals(directory) && (Files.isRegularFile(path) || Files.isDirectory(path)))
                        .forEach(paths::add);
            } catch (UncheckedIOException unreadable) {
                throw requireNonNull(unreadable.getCause());
            }
        }
        if (paths.isEmpty() && !listed.isEmpty()) {
            throw new IOException("it did not make " + String.join(", ", listed));
        }
        return paths;
    }

    private Map<Path, FileTime> topFiles() throws IOException {
        Map<Path, FileTime> files = new HashMap<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory, Files::isRegularFile)) {
            for (Path path : entries) {
                files.put(path, Files.getLastModifiedTime(path));
            }
        }
        return files;
    }
}
