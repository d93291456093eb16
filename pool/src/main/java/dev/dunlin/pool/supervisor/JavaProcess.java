package dev.dunlin.pool.supervisor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Starts another process from this one's own code. */
public final class JavaProcess {
    public static final String DAEMON = "DUNLIN_DAEMON";

    private JavaProcess() {}

    /** Its output is added to a log, so it keeps none of this process's streams open. */
    public static ProcessBuilder of(
            List<String> options, String main, List<String> arguments, Map<String, String> environment, Path log) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileThresholdScaling=0.1",
                "-XX:-UsePerfData",
                "-Xlog:disable",
                "--enable-native-access=ALL-UNNAMED"));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option ->
                        option.startsWith("-XX:SharedArchiveFile=") || option.startsWith("-Ddunlin.launcher="))
                .forEach(command::add);
        command.addAll(options);
        command.add(main);
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));

        builder.environment().clear();
        builder.environment().putAll(environment);
        // In a variable, it does not fill the screen of whoever lists processes.
        builder.environment().put("CLASSPATH", classPath());
        builder.environment().put(DAEMON, "1");
        return builder;
    }

    private static String classPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** Detaches this process from its starter's terminal and signals, and frees it of that one's restrictions. */
    public static void detach() {
        Posix.detach();
        ProcessLimits.lift();
    }

    /** Fails with the cause if this machine cannot run a pool. */
    public static void requireSystem() {
        Posix.require();
    }

    /** What a process that has failed said last. */
    public static String lastWords(Path log) {
        try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
            byte[] end = new byte[(int) Math.min(file.length(), 8_192)];
            file.seek(file.length() - end.length);
            file.readFully(end);
            return new String(end, UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("\t"))
                    .reduce("", (earlier, line) -> line)
                    .replaceFirst("^dunlin: ", "");
        } catch (IOException unreadable) {
            return "see " + log;
        }
    }

    /** Whether this process's standard input is an empty pipe that nobody can write to any more. */
    public static boolean isInputAtItsEnd() {
        return Posix.hasHungUp(0);
    }
}
