#!/bin/bash
#SBATCH --output=/dev/null
ulimit -c 0
bash -c 'kill -SEGV $$'
exit $?
