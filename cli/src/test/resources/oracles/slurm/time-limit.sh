submit -H job.sbatch
release_with_short_limit
submit -d "afternotok:$id" -J again --wrap 'echo "after the timeout"'
