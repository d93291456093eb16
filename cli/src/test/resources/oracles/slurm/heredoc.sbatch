#!/bin/bash
#SBATCH -o table.out
sort <<END | tr a-z A-Z
pear $((6 * 7))
apple
END
cat
echo "input was empty"
