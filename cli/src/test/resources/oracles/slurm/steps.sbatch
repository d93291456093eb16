#!/bin/bash
#SBATCH --ntasks=3
srun bash -c 'echo "rank $SLURM_PROCID of $SLURM_NTASKS in step $SLURM_STEP_ID"' | sort
srun -n 2 --label echo hello | sort
srun -n1 --output=step-%j-%s-%t.out echo "to a file"
srun --output=rank-%t.out printenv SLURM_LOCALID
echo shared | srun -n2 cat
