# snakemake --profile local: every core of this machine. `snakemake --cores N` needs no profile.
executor: local
cores: all
# default-resources:
#   launcher: mpirun   # for a site's own MPI; the default is the mpiexec that was installed with songabc
