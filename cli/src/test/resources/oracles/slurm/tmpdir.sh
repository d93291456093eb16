mkdir scratch
TMPDIR=$PWD/scratch submit job.sbatch
