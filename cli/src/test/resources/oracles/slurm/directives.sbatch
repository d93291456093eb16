#!/bin/bash -e
# A comment, and a directive that is switched off:
##SBATCH --job-name=off
# SBATCH --job-name=off

#SBATCH --job-name=first
#SBATCH	--job-name=second
#SBATCH --out=short.txt
echo "$SLURM_JOB_NAME"
#SBATCH --job-name=late
false
echo "not reached"
