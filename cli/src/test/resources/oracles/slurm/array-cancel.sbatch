#!/bin/bash
#SBATCH --array=1-3 --output=%a.out
touch ".started$SLURM_ARRAY_TASK_ID"
until [ -e .go ]; do sleep 0.1; done
echo finished
