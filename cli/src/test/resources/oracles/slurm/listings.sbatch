#!/bin/bash
#SBATCH --job-name=a-rather-long-name --time=1-02:00 --mem=2G --comment="for the paper" -c 2 -o /dev/null
