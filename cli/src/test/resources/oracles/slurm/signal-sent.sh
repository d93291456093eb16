submit job.sbatch
await_file .started
scancel --batch --signal=USR2 "$id"
