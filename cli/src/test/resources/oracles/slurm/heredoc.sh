submit <job.sbatch
for size in 10 20; do
  submit <<END
#!/bin/bash
#SBATCH --job-name=size$size
#SBATCH --output=size$size.out
echo "size $size in \$SLURM_JOB_NAME"
END
done
