export A=outer B=kept
greet() { echo "an exported function"; }
export -f greet
submit -o default.out job.sbatch
submit -o all.out --export=ALL,C=3 job.sbatch
submit -o both.out --export=ALL,A=inner job.sbatch
submit -o some.out --export=A,C='x y' job.sbatch
submit -o none.out --export=NONE job.sbatch
