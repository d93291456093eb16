echo input | srun -Q -n2 bash job.sbatch 2>/dev/null | sort
echo "status ${PIPESTATUS[1]}"
