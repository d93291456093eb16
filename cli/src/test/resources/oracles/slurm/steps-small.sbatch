#!/bin/bash
#SBATCH --ntasks=1
#SBATCH --mem-per-cpu=30
work() { echo "a function got $1"; }
export -f work
for part in 1 2 3; do srun bash -c "work $part; sleep 0.5"; done
mkdir lr=0.1
printf '#!/bin/sh\necho trained\n' >lr=0.1/.train && chmod +x lr=0.1/.train
srun -t 1 lr=0.1/.train
