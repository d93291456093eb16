submit_and_wait job.sbatch &
await_file .started
until [ -s .ids ]; do sleep 0.1; done
scancel "$(cat .ids)"
wait
