package dev.dunlin.pool.submit;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** HTCondor turns most commands into job attributes, so {@code +Attribute} is another spelling of such a command. */
final class AttributeCommands {
    /** By the command's usual name, those that hold a number or an expression. */
    private static final Map<String, List<String>> EXPRESSIONS = table("""
            request_cpus RequestCpus
            request_memory RequestMemory
            request_disk RequestDisk
            request_gpus RequestGPUs
            requirements Requirements
            rank Rank
            require_gpus RequireGPUs
            priority JobPrio
            max_retries JobMaxRetries
            success_exit_code JobSuccessExitCode SuccessExitCode
            allowed_execute_duration AllowedExecuteDuration
            job_max_vacate_time JobMaxVacateTime
            transfer_executable TransferExecutable
            preserve_relative_paths PreserveRelativePaths
            on_exit_remove OnExitRemove
            on_exit_hold OnExitHold
            periodic_hold PeriodicHold
            periodic_release PeriodicRelease
            periodic_remove PeriodicRemove
            checkpoint_exit_code SuccessCheckpointExitCode
            deferral_time DeferralTime
            max_materialize JobMaterializeLimit
            max_idle JobMaterializeMaxIdle
            """);

    /** Those that hold the command's text as a string. */
    private static final Map<String, List<String>> STRINGS = table("""
            batch_name JobBatchName
            accounting_group AcctGroup AccountingGroup
            container_image ContainerImage DockerImage SingularityImage ApptainerImage
            kill_sig KillSig
            concurrency_limits ConcurrencyLimits
            transfer_checkpoint_files TransferCheckpoint
            should_transfer_files ShouldTransferFiles
            when_to_transfer_output WhenToTransferOutput
            transfer_input_files TransferInput
            transfer_output_files TransferOutput
            transfer_output_remaps TransferOutputRemaps
            executable Cmd
            initialdir Iwd
            input In
            output Out
            error Err
            log UserLog
            """);

    /** Their attributes are quoted otherwise than the command, or are numbers where it is a word. */
    private static final Map<String, String> REFUSED = Map.of(
            "my.args", "arguments",
            "my.arguments", "arguments",
            "my.env", "environment",
            "my.environment", "environment",
            "my.jobuniverse", "universe",
            "my.wantdocker", "container_image",
            "my.wantcontainer", "container_image");

    private AttributeCommands() {}

    /** As keys of macros, such as {@code my.jobprio}. */
    static List<String> of(String command) {
        return EXPRESSIONS.getOrDefault(command, STRINGS.getOrDefault(command, List.of()));
    }

    /** Whether {@link dev.dunlin.pool.jobs.JobAd} sets it from the job, so that it is no custom attribute. */
    static boolean isBuiltIn(String key) {
        return Stream.of(
                        "request_cpus",
                        "request_memory",
                        "request_disk",
                        "request_gpus",
                        "requirements",
                        "rank",
                        "priority",
                        "batch_name")
                .anyMatch(command -> of(command).contains(key));
    }

    /** The command's text for the value of one of its attributes. */
    static String textOf(String command, String value) {
        if (!STRINGS.containsKey(command)) {
            return value;
        }
        Value constant = Expression.parse(value).evaluate(new ClassAd());
        if (constant instanceof Value.Special) {
            throw new InputException("as an attribute it must be a string in double quotes, and not " + value);
        }
        return constant.plain();
    }

    static void refuseIfUnreadable(String name) {
        String command = REFUSED.get(Macros.keyOf(name));
        if (command != null) {
            throw new InputException(name + " is not implemented as an attribute; use the command " + command);
        }
    }

    private static Map<String, List<String>> table(String lines) {
        return lines.lines()
                .map(line -> List.of(line.split(" ")))
                .collect(Collectors.toMap(
                        words -> words.get(0),
                        words -> words.stream()
                                .skip(1)
                                .map(name -> "my." + Macros.keyOf(name))
                                .toList()));
    }
}
