sbatch --test-only job.sbatch 2>/dev/null
echo "status $?"
