#!/bin/bash
#SBATCH -a 0-1 -o %a.out --open-mode=append
echo r$SLURM_RESTART_COUNT
[ $SLURM_ARRAY_TASK_ID$SLURM_RESTART_COUNT = 1 ] && { scontrol requeue ${SLURM_ARRAY_JOB_ID}_1; sleep 100; }
true
