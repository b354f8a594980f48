"""Fit a model by PMC-ABC: snakemake --cores 2 --configfile study.yaml, or --profile slurm on a cluster."""


include: "workflow/Snakefile"


workflow.default_target = "all"
