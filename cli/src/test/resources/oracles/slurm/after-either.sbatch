#!/bin/bash
#SBATCH --output=%x.out
echo ran
