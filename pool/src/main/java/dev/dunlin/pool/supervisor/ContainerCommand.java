package dev.dunlin.pool.supervisor;

import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.runtime.backend.BackendCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Wraps a task's command so that it runs in its image. There it sees its directory, its temporary directory and its
 * program under their own paths, and has the task's variables but the image's {@code PATH}.
 */
final class ContainerCommand {
    /** These describe this machine, and the image has its own. */
    private static final Set<String> IMAGES_OWN = Set.of("PATH", "LD_LIBRARY_PATH", "HOME");

    private ContainerCommand() {}

    /** @param ownFiles those that the command needs from this machine */
    static List<String> of(
            BackendCommand.Image image,
            List<String> command,
            BackendCommand.Start start,
            List<String> environment,
            List<Path> ownFiles) {
        Map<String, String> variables = new TreeMap<>();
        environment.forEach(variable -> variables.put(
                variable.substring(0, variable.indexOf('=')), variable.substring(variable.indexOf('=') + 1)));
        List<String> mounts = Stream.concat(
                        Stream.of(start.directory(), variables.getOrDefault("TMPDIR", "/")),
                        ownFiles.stream().map(Path::toString))
                .filter(path -> !path.equals("/") && Files.exists(Path.of(path)))
                .distinct()
                .toList();
        String gpus = variables.getOrDefault(Variables.VISIBLE_GPUS, "");
        List<String> words = new ArrayList<>(List.of(image.runtime()));
        if (image.runtime().endsWith("/podman")) {
            // In a pid namespace of its own, the program would ignore any signal that it has no handler for.

            words.addAll(List.of(
                    "run",
                    "--rm",
                    "--quiet",
                    "--interactive",
                    "--cgroups=no-conmon",
                    "--pid=host",
                    "--network=host",
                    "--log-driver=none",
                    "--security-opt=label=disable",
                    "--entrypoint=",
                    "--workdir=" + start.directory()));
            if (start.output().unnamed() == BackendCommand.Unnamed.TERMINAL) {
                words.add("--tty");
            }
            mounts.forEach(path -> words.add("--volume=" + path + ":" + path));
            variables.keySet().stream()
                    .filter(name -> !IMAGES_OWN.contains(name))
                    .forEach(name -> words.add("--env=" + name));
            Stream.of(gpus.split(","))
                    .filter(gpu -> !gpu.isEmpty())
                    .forEach(gpu -> words.add("--device=nvidia.com/gpu=" + gpu));
            words.addAll(
                    image.name().startsWith("/") ? List.of("--rootfs", image.name() + ":O") : List.of(image.name()));
        } else {
            words.addAll(List.of("--silent", "exec", "--no-eval", "--pwd", start.directory()));
            mounts.forEach(path -> words.addAll(List.of("--bind", path)));
            if (!gpus.isEmpty()) {
                words.add("--nv");
            }
            words.add(
                    image.name().startsWith("/") || image.name().contains("://")
                            ? image.name()
                            : "docker://" + image.name());
        }
        words.addAll(command);
        return words;
    }
}
