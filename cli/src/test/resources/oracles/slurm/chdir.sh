mkdir -p work/logs
submit job.sbatch
