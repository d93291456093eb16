#!/bin/bash
#SBATCH --time=2
#SBATCH --signal=B:USR1@110
trap 'echo "checkpoint"; kill $worker; exit 0' USR1
sleep 600 &
worker=$!
wait
echo "not reached"
