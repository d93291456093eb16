submit job.sbatch
for task in 1 2 3; do await_file .started$task; done
scancel "${id}_2"
await_state "${id}_2" CANCELLED
touch .go
