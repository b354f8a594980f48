"""Fit a model by PMC-ABC: snakemake --cores 2 --configfile study.yaml, or --profile slurm on a cluster."""

from snakemake.utils import min_version

from songabc.run.slurm import replace_slurm_executor

min_version("9.27")
replace_slurm_executor()


include: "workflow/rules/study.smk"
include: "workflow/rules/generations.smk"
include: "workflow/rules/pages.smk"
include: "workflow/rules/syllables.smk"
include: "workflow/rules/development.smk"


rule all:
    """The fit, and report.html."""
    default_target: True
    localrule: True
    input:
        work_due("report"),


rule types:
    """From contours to syllable types, and no further: types.html."""
    localrule: True
    input:
        types_due,


rule validate:
    """Leave-one-out validation on simulations from the prior: validation.html."""
    localrule: True
    input:
        work_due("validation"),


rule signatures:
    """What each bias does to the frequencies of song types: signatures.html."""
    localrule: True
    input:
        work_due("signatures"),
