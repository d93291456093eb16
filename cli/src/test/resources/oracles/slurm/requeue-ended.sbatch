#!/bin/bash
#SBATCH --open-mode=append
echo "restart ${SLURM_RESTART_COUNT:-0}"
[ -z "$SLURM_RESTART_COUNT" ] || touch .again
[ -n "$SLURM_RESTART_COUNT" ]
