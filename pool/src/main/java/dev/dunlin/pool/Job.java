package dev.dunlin.pool;

import dev.dunlin.engine.cluster.Resources;
import java.util.List;
import java.util.Map;

/**
 * Copies of one command.
 *
 * @param command the program and its arguments, in which {@code {}} stands for the task's index, from zero
 * @param request what each task needs
 * @param environment changes to this process's environment, where an empty value removes the variable
 */
public record Job(List<String> command, int count, Resources request, Map<String, String> environment) {
    public Job {
        command = List.copyOf(command);
        environment = Map.copyOf(environment);
    }

    List<String> commandOf(int index) {
        return command.stream()
                .map(word -> word.replace("{}", Integer.toString(index)))
                .toList();
    }
}
