"""Fit a model by PMC-ABC: snakemake --cores 2 --configfile study.yaml, or --profile slurm on a cluster."""

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/study.smk"
include: "workflow/rules/generations.smk"


rule all:
    default_target: True
    localrule: True
    input:
        work_due,
