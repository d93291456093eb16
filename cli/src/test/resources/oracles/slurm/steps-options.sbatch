#!/bin/bash
#SBATCH --ntasks-per-node=1 --cpus-per-task=2
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
mkdir sub
printf '#!/bin/sh\necho "$OMP_NUM_THREADS threads, $*"\n' >.tool && chmod +x .tool
srun --cpu-bind=none --unbuffered -c 2 ./.tool 'a b' -n 5
srun --chdir=sub pwd
srun --export=ALL,MODE=fast printenv MODE OMP_NUM_THREADS
srun --export=MODE=slow /bin/sh -c 'echo "$MODE, threads: $OMP_NUM_THREADS"'
srun -J named printenv SLURM_JOB_NAME
