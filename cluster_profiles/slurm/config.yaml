# snakemake --profile slurm. Every site setting is in this file; docs/cluster.md explains them.

default-resources:
  # slurm_partition: compute
  # slurm_account: my_project
  runtime: 240           # minutes per job; a batch that needs longer is carried on by another job
  mem_mb_per_cpu: 2000
  cpus_per_task: 1       # CPUs per rank; raise it only for a simulator that uses threads
  # Starts the ranks; songabc adds `-n RANKS`. Open MPI needs --mpi=pmix.
  launcher: "'srun --mpi=pmi2 --kill-on-bad-exit=1'"

resources:
  planning_jobs: 0       # 0: plan and gather where Snakemake runs. 1: submit those steps as jobs too.

jobs: 100                # most jobs in the queue at once

executor: slurm
latency-wait: 60
slurm-requeue: true      # after preemption, or when a node goes down
slurm-init-seconds-before-status-checks: 2
