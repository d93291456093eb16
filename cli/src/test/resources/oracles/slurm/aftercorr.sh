submit -H -J make job.sbatch
first=$id
submit -J use -d "aftercorr:$first" job.sbatch
submit -J merge -d "afterok:$id" -o merged.out --wrap 'cat use-*.out'
scontrol release "$first"
