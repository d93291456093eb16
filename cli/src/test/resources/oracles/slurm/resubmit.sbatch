#!/bin/bash
#SBATCH --job-name=chain --output=round-%j.out
round=${1:-1}
echo "round $round of job $SLURM_JOB_ID"
if [ "$round" -lt 3 ]; then
  sbatch --parsable --dependency="afterok:$SLURM_JOB_ID" "$0" $((round + 1)) >>"$IDS"
else
  touch .last
fi
