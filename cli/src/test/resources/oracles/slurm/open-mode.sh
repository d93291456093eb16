echo "old line" | tee kept.log >replaced.log
submit --open-mode=append -o kept.log job.sbatch
submit -o replaced.log job.sbatch
submit -o /dev/null -e errors.log job.sbatch
