package dev.dunlin.pool.machine;

import java.io.File;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds Apptainer, Singularity and Podman, and says which can run an image. */
public final class ContainerRuntimes {
    private ContainerRuntimes() {}

    static List<String> find(Map<String, String> environment) {
        List<String> path = List.of(environment.getOrDefault("PATH", "").split(":"));
        return Stream.of("apptainer", "singularity", "podman")
                .flatMap(name -> path.stream()
                        .filter(directory -> directory.startsWith("/"))
                        .map(directory -> new File(directory, name))
                        .filter(File::canExecute)
                        .limit(1))
                .map(File::getPath)
                .toList();
    }

    public static boolean isPodman(String runtime) {
        return runtime.endsWith("/podman");
    }

    /** Whether it is a file or a directory, and not in a registry. */
    public static boolean isLocal(String image) {
        return image.startsWith("/")
                || image.startsWith(".")
                || image.endsWith("/")
                || (image.endsWith(".sif") && !image.contains("://"));
    }

    /** Podman for an image in a registry or its own store, since it keeps what it has pulled, and otherwise Apptainer. */
    public static Optional<String> forImage(String image, List<String> runtimes) {
        boolean needsApptainer = image.endsWith(".sif") || image.contains("://");
        return runtimes.stream()
                .filter(runtime -> !needsApptainer || !isPodman(runtime))
                .min(Comparator.comparing(runtime -> isPodman(runtime) == isLocal(image)));
    }

    /** Why a job with this image cannot run here, if it cannot. */
    public static Optional<String> obstacleTo(String image, boolean isGuest, List<String> runtimes) {
        if (image.startsWith("-") || (isGuest && isLocal(image))) {
            return Optional.of("this pool cannot get the container image " + image);
        }
        return forImage(image, runtimes).isPresent()
                ? Optional.empty()
                : Optional.of("it needs the container image " + image + ", and this pool "
                        + (runtimes.isEmpty() ? "runs no containers" : "has no Apptainer to run it"));
    }
}
