submit -H job.sbatch
squeue -j "$id" -o '%.10i %.9P %.8j %.2t %.10M %.12l %.6D %.4C %m %k %R'
squeue -j "$id" -O name:20,state,reason,jobid:
scontrol update JobId="$id" TimeLimit=30
squeue -h --name=a-rather-long-name --me -t PD -o %l
scancel "$id"
until sacct -n -X -j "$id" -o state | grep -q CANC; do sleep 0.5; done
sacct -X -j "$id" --format=JobName%20,Partition,Timelimit,ReqMem,Elapsed,ExitCode
