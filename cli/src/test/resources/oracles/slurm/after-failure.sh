submit -H -J broken job.sbatch 2
broken=$id
submit -J always -d "afterany:$broken" job.sbatch
submit -J rescue -d "afternotok:$broken" job.sbatch
submit -J dropped -d "afterok:$broken" --kill-on-invalid-dep=yes job.sbatch
submit -J stuck -d "afterok:$broken" job.sbatch
scontrol release "$broken"
await_state "$id" 'PENDING DependencyNeverSatisfied' '%T %r'
scancel "$id"
