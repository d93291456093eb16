#!/bin/bash
#SBATCH -n 2
srun --kill-on-bad-exit=1 bash -c '[ $SLURM_PROCID = 0 ] && exec sleep 600; exit 3' || echo "the step failed"
