#!/bin/bash
#SBATCH --job-name=script --output=script.out --mem=100 --cpus-per-task=1
echo "$SLURM_JOB_NAME $SLURM_CPUS_PER_TASK ${SLURM_MEM_PER_NODE:-none} $#"
printf '[%s]\n' "$@"
