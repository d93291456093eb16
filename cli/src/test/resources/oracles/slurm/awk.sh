seq 3 >numbers.txt
submit job.sbatch
