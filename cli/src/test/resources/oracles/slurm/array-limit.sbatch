#!/bin/bash
#SBATCH --array=1-4%1
#SBATCH --output=all.log
#SBATCH --open-mode=append
mkdir lock || echo "two at once"
echo "task $SLURM_ARRAY_TASK_ID"
sleep 0.3
rmdir lock
