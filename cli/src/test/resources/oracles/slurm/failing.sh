submit_and_wait job.sbatch
