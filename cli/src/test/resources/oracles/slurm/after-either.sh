submit -H -J one job.sbatch
one=$id
submit -J two job.sbatch
submit -J both -d "afterok:$one,afterany:$id" job.sbatch
submit -J started -d "after:$one" job.sbatch
scontrol release "$one"
