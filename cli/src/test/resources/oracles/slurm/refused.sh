for options in job.sbatch '--no-such-option --wrap=true' '--array=5-1 --wrap=true' '--mem=lots --wrap=true' \
  missing.sbatch; do
  submit $options 2>/dev/null || echo "refused: $options"
done
