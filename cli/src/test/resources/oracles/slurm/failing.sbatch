#!/bin/bash
#SBATCH -e failing.err
set -euo pipefail
trap 'echo "cleaning up after $?"' EXIT
echo start
(exit 3) | cat
echo "not reached"
