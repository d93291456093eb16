#!/bin/bash
#SBATCH --time=2
#SBATCH --signal=SIGUSR1@110
trap 'echo "the shell was signalled"' USR1
srun bash -c 'trap "echo task warned; exit 7" USR1; sleep 600 & wait'
echo "status $?"
