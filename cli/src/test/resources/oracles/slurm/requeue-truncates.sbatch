#!/bin/bash
echo "restart ${SLURM_RESTART_COUNT:-0}"
if [ -z "$SLURM_RESTART_COUNT" ]; then
  trap '' TERM
  scontrol requeue "$SLURM_JOB_ID"
  exit 9
fi
