#!/bin/bash
#SBATCH -n 2
srun bash -c 'exit $((SLURM_PROCID + 4))'
echo "highest: $?"
srun -n1 ./missing 2>/dev/null
echo "missing: $?"
srun -n 3 true 2>/dev/null
echo "too many: $?"
srun -n1 bash -c 'kill -KILL $$' 2>/dev/null | cat
echo "killed: ${PIPESTATUS[0]}"
srun -n1 false
