submit -H job.sbatch
squeue -h -j "$id" -o '%i %K %t'
squeue -h -r -j "$id" -o '%i %K %F'
scontrol release "$id"
