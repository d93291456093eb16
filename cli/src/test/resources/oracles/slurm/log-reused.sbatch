#!/bin/bash
#SBATCH --output=run.log
echo "run $1"
