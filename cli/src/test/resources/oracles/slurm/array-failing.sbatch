#!/bin/bash
#SBATCH --array=0-3 --output=/dev/null
exit $((SLURM_ARRAY_TASK_ID % 3 * 2))
