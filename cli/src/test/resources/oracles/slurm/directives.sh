submit job.sbatch 2>/dev/null
