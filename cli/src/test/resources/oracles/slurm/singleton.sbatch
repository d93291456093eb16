#!/bin/bash
#SBATCH --job-name=only-one --dependency=singleton --output=/dev/null
mkdir lock || echo "two at once" >>order.txt
echo "$1" >>order.txt
sleep 0.5
rmdir lock
