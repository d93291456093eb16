#!/bin/bash
#SBATCH --output=%x.out
echo ran
exit "${1:-0}"
