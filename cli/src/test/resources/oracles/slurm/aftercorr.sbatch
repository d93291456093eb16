#!/bin/bash
#SBATCH --array=1-3 --output=%x-%a.out
if [ "$SLURM_JOB_NAME" = make ]; then echo "part $SLURM_ARRAY_TASK_ID"; else cat "make-$SLURM_ARRAY_TASK_ID.out"; fi
