package dev.dunlin.pool.jobs;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The environment variables that the pool treats specially. */
public final class Variables {
    public static final String VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES";
    public static final String SCRATCH = "_CONDOR_SCRATCH_DIR";
    public static final String JOB_ID = "DUNLIN_JOB_ID";

    /** With these, whoever reads a job's record or runs it could act as its owner. */
    public static final Set<String> CREDENTIALS = Set.of("DUNLIN_TOKEN", "DUNLIN_SERVER");

    /** Their inherited values describe this machine, and would mislead on another. */
    public static final Set<String> LOCAL = Set.of("HOME", "PWD", "OLDPWD", "USER", "LOGNAME", "TMPDIR", VISIBLE_GPUS);

    private Variables() {}

    /** What a job may take from its submitter's environment. */
    public static Map<String, String> inheritable(Map<String, String> environment) {
        Map<String, String> variables = new TreeMap<>(environment);
        variables.keySet().removeAll(CREDENTIALS);
        if (variables.containsKey(JOB_ID)) {
            // The submitter is a job, whose own GPUs say nothing about those that its jobs may use.
            variables.remove(VISIBLE_GPUS);
        }
        return variables;
    }
}
