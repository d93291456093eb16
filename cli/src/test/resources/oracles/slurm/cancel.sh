submit job.sbatch
await_file .started
scancel "$id"
