#!/bin/bash
#SBATCH --output=/dev/null
echo "$SLURM_JOB_NAME" >>order.txt
