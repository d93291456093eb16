#!/bin/bash
#SBATCH --ntasks=2
srun bash -c 'trap "echo warned; exit 0" USR1; touch .ready$SLURM_PROCID; while :; do sleep 0.1; done 2>/dev/null' &
until [ -e .ready0 ] && [ -e .ready1 ]; do sleep 0.1; done
kill -USR1 $!
wait $!
echo "status $?"
