SBATCH_JOB_NAME=variable submit -o line.out -c2 job.sbatch 'a b' '' --mem=5 '$HOME'
