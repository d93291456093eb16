#!/bin/bash
#SBATCH -J vars -N 1 -n 2 -c 2
#SBATCH --mem-per-cpu 100
#SBATCH -t 5:30
for name in JOB_ID JOBID JOB_NAME NTASKS NPROCS CPUS_PER_TASK CPUS_ON_NODE JOB_CPUS_PER_NODE TASKS_PER_NODE NNODES \
  JOB_NUM_NODES MEM_PER_CPU MEM_PER_NODE SUBMIT_DIR JOB_PARTITION PROCID LOCALID NODEID ARRAY_TASK_ID RESTART_COUNT STEP_ID; do
  echo "$name=$(printenv SLURM_$name)"
done
[ "$(scontrol show hostnames "$SLURM_JOB_NODELIST")" = "$SLURMD_NODENAME" ] && echo "one node"
scontrol show job "$SLURM_JOB_ID" | grep -oE '\b(JobState|TimeLimit|NumCPUs|NumTasks|CPUs/Task|Command|WorkDir|StdOut|Requeue)=\S*'
squeue -h -j "$SLURM_JOB_ID" -o '%i|%j|%t|%T|%l|%D|%C|%P|%Z'
