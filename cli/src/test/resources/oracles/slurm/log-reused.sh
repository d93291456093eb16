echo "an earlier run" >run.log
submit --hold job.sbatch 1
cat run.log
first=$id
submit -d "afterok:$first" job.sbatch 2
scontrol release "$first"
