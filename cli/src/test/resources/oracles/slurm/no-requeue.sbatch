#!/bin/bash
#SBATCH --no-requeue
scontrol requeue "$SLURM_JOB_ID" 2>/dev/null
echo "scontrol gave $?"
