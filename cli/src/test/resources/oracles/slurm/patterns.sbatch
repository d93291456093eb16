#!/bin/sh
#SBATCH --job-name="two words"
#SBATCH --output=%x.%j.%%.%8j.out   # a comment
#SBATCH --error %x-%A-%a-%n-%t-%s.err
echo out
echo err >&2
