package dev.dunlin.pool.submit;

import dev.dunlin.engine.text.Spelling;
import dev.dunlin.runtime.input.InputException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** HTCondor's submit commands that Dunlin does not carry out. */
final class UnsupportedCommands {
    /** The job computes the same without them. */
    private static final Set<String> HARMLESS = words("""
            notification notify_user email_attributes description nice_user accounting_group_user stream_output stream_error
            stream_input transfer_input transfer_output transfer_error copy_to_spool image_size coresize
            core_size job_lease_duration want_graceful_removal
            kill_sig_timeout job_ad_information_attrs job_machine_attrs job_machine_attrs_history_length keep_claim_idle
            match_list_length submit_event_notes submit_event_user_notes dagman_log log_xml skip_filechecks want_remote_io
            want_io_proxy load_profile run_as_owner encrypt_input_files encrypt_output_files dont_encrypt_input_files
            dont_encrypt_output_files max_transfer_input_mb max_transfer_output_mb buffer_size
            buffer_block_size allow_startup_script batch_id ulog_execute_attrs cuda_version gpus_minimum_runtime
            next_job_start_delay rendezvousdir jobset
            starter_debug starter_log
            """);

    /** Without them the job would run when, where or as it should not. */
    private static final Set<String> NEEDED = words("""
            periodic_vacate
            allowed_job_duration
            concurrency_limits_expr deferral_window deferral_prep_time cron_minute cron_hour cron_day_of_month
            cron_month cron_day_of_week cron_prep_time cron_window docker_network_type docker_pull_policy
            docker_override_entrypoint container_target_dir container_service_names transfer_container
            grid_resource jar_files java_vm_args java_vm_arguments vm_type vm_memory vm_disk x509userproxy use_x509userproxy
            use_oauth_services use_scitokens scitokens_file output_destination transfer_plugins
            checkpoint_destination noop_job noop_job_exit_code noop_job_exit_signal remote_initialdir
            remove_kill_sig hold_kill_sig stack_size encrypt_execute_directory
            retry_request_disk public_input_files manifest manifest_dir max_job_retirement_time
            primary_unix_group append_files arguments2 environment2 use_scitoken useoauthservices mount_under_scratch
            erase_output_and_error_on_restart skip_if_dataflow docker_send_credentials
            """);

    /** Without their underscores, which makes them the names of their attributes too. */
    private static final Set<String> NEEDED_ATTRIBUTES = Stream.concat(
                    NEEDED.stream().map(name -> name.replace("_", "")), Stream.of("isnoopjob"))
            .filter(name -> !name.equals("manifest"))
            .collect(Collectors.toSet());

    private static final Set<String> IGNORED_ATTRIBUTES = Set.of(
            "niceuser",
            "notifyuser",
            "jobnotification",
            "streamout",
            "streamerr",
            "wantgracefulremoval",
            "jobleaseduration",
            "acctgroupuser",
            "nextjobstartdelay");

    /** What HTCondor does without them. */
    private static final Map<String, String> DEFAULTS =
            Map.of("periodicvacate", "false", "eraseoutputanderroronrestart", "true");

    private UnsupportedCommands() {}

    /** Whether it only says what would happen anyway. */
    static boolean isDefault(String name, String value) {
        return value.strip().equalsIgnoreCase(DEFAULTS.get(attributeOf(name)));
    }

    /** @param name of a command, or of an attribute with {@code MY.} before it */
    static void refuseIfNeeded(String name, String value) {
        String key = Macros.keyOf(name);
        boolean isAttribute = key.startsWith("my.") || !key.contains("_");
        if ((NEEDED.contains(key) || (isAttribute && NEEDED_ATTRIBUTES.contains(attributeOf(name))))
                && !isDefault(name, value)) {
            throw new InputException(name + " is not implemented, and the job would not do as it says without it");
        }
        AttributeCommands.refuseIfUnreadable(name);
    }

    /** Whether it is the attribute of a command that is ignored. */
    static boolean isIgnoredAttribute(String name) {
        return Macros.keyOf(name).startsWith("my.") && IGNORED_ATTRIBUTES.contains(attributeOf(name));
    }

    private static String attributeOf(String name) {
        return Macros.keyOf(name).replaceFirst("^my\\.", "").replace("_", "");
    }

    /** For a line that nothing has read. */
    static String explainUnused(Macros.Definition definition, Collection<String> implemented) {
        String key = Macros.keyOf(definition.name());
        if (HARMLESS.contains(key) || isIgnoredAttribute(key)) {
            return definition.line().warning(definition.name() + " is not implemented, and is ignored");
        }
        Optional<String> meant = Spelling.nearest(key, implemented);
        if (meant.isEmpty() && key.startsWith("request_")) {
            throw definition
                    .line()
                    .error(definition.name() + " is not implemented; a job can request cpus, memory, disk and gpus");
        }
        return definition
                .line()
                .warning(definition.name() + " is neither a command nor used as a macro"
                        + meant.map(word -> "; did you mean " + word + "?").orElse(""));
    }

    private static Set<String> words(String text) {
        return Set.of(text.strip().split("\\s+"));
    }
}
