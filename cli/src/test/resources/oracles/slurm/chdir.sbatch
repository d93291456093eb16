#!/bin/bash
#SBATCH --chdir=work
#SBATCH --output=logs/%j.out
echo "in $(pwd), from $SLURM_SUBMIT_DIR"
echo result >result.txt
