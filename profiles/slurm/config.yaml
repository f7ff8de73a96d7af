# Measuring goes to SLURM, with resources from each model's size. All else runs where you start it.
executor: slurm
jobs: 50
local-cores: 2
# A job that is cancelled, or runs out of time or memory, is submitted again and resumes.
retries: 3
keep-going: true
latency-wait: 60
# With `sacct`, Snakemake hangs on a cluster that keeps no accounts.
slurm-status-command: squeue

# Where the defaults of your account will not do:
# default-resources:
#   slurm_account: my-lab
#   slurm_partition: gpu
