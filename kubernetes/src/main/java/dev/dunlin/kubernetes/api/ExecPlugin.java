package dev.dunlin.kubernetes.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.input.ServerJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Runs a kubeconfig's credential plug-in. What it prints is secret, so no error repeats it. */
final class ExecPlugin {
    private static final int LARGEST_ANSWER_BYTES = 1 << 20;
    private static final int PATIENCE_MINUTES = 5;

    private ExecPlugin() {}

    /** Returns the {@code status} of its ExecCredential. */
    static Field run(Kubeconfig kubeconfig) {
        Field exec = kubeconfig.user().settings().get("exec");
        String program = exec.get("command").requiredText();
        List<String> command = new ArrayList<>(List.of(
                program.contains("/")
                        ? kubeconfig
                                .user()
                                .file()
                                .toAbsolutePath()
                                .resolveSibling(program)
                                .toString()
                        : program));
        exec.get("args").items().forEach(argument -> command.add(argument.text()));
        // It may ask its user to log in.
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        exec.get("env")
                .items()
                .forEach(variable -> builder.environment()
                        .put(
                                variable.get("name").requiredText(),
                                variable.get("value").text()));
        builder.environment()
                .put("KUBERNETES_EXEC_INFO", new String(JsonText.of(requestOf(exec, kubeconfig.cluster())), UTF_8));
        byte[] answer = answerOf(builder, exec);
        try {
            Field status = ServerJson.object(answer, "the plug-in's answer").get("status");
            if (!status.get("token").text().isEmpty()
                    || !status.get("clientKeyData").text().isEmpty()) {
                return status;
            }
        } catch (InputException malformed) {
            throw exec.error("the plug-in's answer is not an ExecCredential");
        }
        throw exec.error("the plug-in gave no credentials");
    }

    private static Map<String, Object> requestOf(Field exec, Kubeconfig.Entry cluster) {
        Map<String, Object> spec = new HashMap<>(Map.of("interactive", false));
        if (exec.get("provideClusterInfo").isTrue()) {
            byte[] authority = Objects.requireNonNullElse(cluster.contents("certificate-authority"), new byte[0]);
            spec.put(
                    "cluster",
                    Map.of(
                            "server",
                            cluster.text("server"),
                            "certificate-authority-data",
                            Base64.getEncoder().encodeToString(authority)));
        }
        return Map.of("apiVersion", exec.get("apiVersion").text(), "kind", "ExecCredential", "spec", spec);
    }

    private static byte[] answerOf(ProcessBuilder builder, Field exec) {
        try {
            Process plugin = builder.start();
            CompletableFuture<Process> ended = plugin.onExit()
                    .completeOnTimeout(plugin, PATIENCE_MINUTES, TimeUnit.MINUTES)
                    .thenApply(late -> late.isAlive() ? late.destroyForcibly() : late);
            plugin.getOutputStream().close();
            byte[] answer = plugin.getInputStream().readNBytes(LARGEST_ANSWER_BYTES);
            int status = ended.join().onExit().join().exitValue();
            if (status != 0) {
                throw exec.error("the plug-in failed with exit status " + status);
            }
            return answer;
        } catch (IOException failure) {
            throw exec.error(("the plug-in cannot be run: " + failure.getMessage() + " "
                            + exec.get("installHint").text())
                    .strip());
        }
    }
}
