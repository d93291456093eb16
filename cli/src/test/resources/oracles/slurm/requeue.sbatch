#!/bin/bash
#SBATCH --requeue
#SBATCH --open-mode=append
echo "job $SLURM_JOB_ID, restart ${SLURM_RESTART_COUNT:-0}"
if [ -z "$SLURM_RESTART_COUNT" ]; then
  scontrol requeue "$SLURM_JOB_ID"
  sleep 600
fi
