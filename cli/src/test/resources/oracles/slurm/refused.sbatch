#!/bin/bash
#SBATCH --time=soon
echo "not reached"
