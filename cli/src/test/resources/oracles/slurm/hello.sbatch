#!/bin/bash
#SBATCH --job-name=hello
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --time=00:10:00
#SBATCH --mem=200M
#SBATCH --partition=main
#SBATCH --mail-type=END,FAIL
#SBATCH --mail-user=someone@example.org

echo "Job $SLURM_JOB_ID ($SLURM_JOB_NAME) in $(pwd)"
echo "a warning" >&2
echo done
