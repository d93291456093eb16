submit job.sbatch
await_state "$id" FAILED
scontrol requeue "$id"
await_file .again
