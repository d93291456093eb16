submit -H -J fetch job.sbatch
first=$id
submit -J align --dependency="afterok:$first" job.sbatch
submit -J report --dependency="afterok:$first:$id" job.sbatch
await_state "$id" 'PD (Dependency)' '%t %R'
scontrol release "$first"
