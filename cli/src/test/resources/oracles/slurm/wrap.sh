submit --wrap 'echo "$SLURM_JOB_NAME" | tr a-z A-Z; exit 4'
sbatch -o plain.out job.sbatch | tee .said
awk '{ print $4 }' .said >>"$IDS"
