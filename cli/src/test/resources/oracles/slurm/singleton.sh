for turn in 1 2 3; do submit job.sbatch $turn; done
