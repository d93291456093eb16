#!/bin/bash
#SBATCH --ntasks=2 --mem-per-cpu=100M
for part in 1 2 3 4; do
  srun --exclusive -N1 -n1 bash -c "mkdir a 2>/dev/null && s=a || { mkdir b && s=b; }; sleep 0.5; rmdir \$s; echo part $part >part$part.txt" &
done
wait
echo "all done"
