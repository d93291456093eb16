submit -H job.sbatch
scontrol release "$id"
await_file .last
