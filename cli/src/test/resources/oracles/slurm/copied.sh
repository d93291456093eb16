submit --hold job.sbatch
squeue -h -j "$id" -o '%T %r %R'
echo 'echo edited' >>job.sbatch
rm job.sbatch
scontrol release "$id"
