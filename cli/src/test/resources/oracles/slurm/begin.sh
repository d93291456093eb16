submit -J tomorrow job.sbatch
await_state "$id" 'PD BeginTime' '%t %r'
scancel --name=tomorrow
