#!/usr/bin/awk -f
#SBATCH --job-name=awk
#SBATCH --input=numbers.txt
{ sum += $1 }
END { print sum, ENVIRON["SLURM_JOB_NAME"] }
