#!/bin/bash
echo "rank $SLURM_PROCID read $(cat)"
exit 5
