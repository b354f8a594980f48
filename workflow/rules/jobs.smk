"""The jobs. On one machine or in an allocation, `fit` does everything. Otherwise each round fans out into batches."""

WILDCARDS = {"start": r"[\w-]+", "wave": r"\d+", "target": "[a-z]+"}


checkpoint fit:
    """Every step towards the target, on all the ranks of one MPI job."""
    output:
        f"{MARKERS}/{WAVE}_on_{{ranks}}/done",
    log:
        f"{OUTPUT}/logs/{WAVE}/fit_on_{{ranks}}.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        ENVIRONMENT
    threads: threads_here
    params:
        launch=launch,
        python=sys.executable,
        output=OUTPUT,
    shell:
        "{params.launch} {params.python:q} -m songabc.run.job fit {params.output} {output} {wildcards.target}"
        " --ranks {wildcards.ranks} >> {log} 2>&1"
        " || test -e {output}"  # a job near its time limit leaves the marker, then aborts its ranks


rule batch:
    """A share of a round's simulations, on the ranks of one MPI job."""
    output:
        f"{MARKERS}/{BATCH}",
    log:
        f"{OUTPUT}/logs/{BATCH}.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        ENVIRONMENT
    threads: threads_here
    resources:
        tasks=lambda wildcards: int(wildcards.ranks),
        # The SLURM plugin refuses an MPI job of one task.
        mpi=lambda wildcards: "srun" if int(wildcards.ranks) > 1 else None,
    params:
        launch=launch,
        python=sys.executable,
        output=OUTPUT,
    shell:
        "{params.launch} {params.python:q} -m songabc.run.job batch {params.output} {output} {wildcards.work}"
        " --batch {wildcards.batch} --batches {wildcards.batches} --ranks {wildcards.ranks} >> {log} 2>&1"
        " || test -e {output}"


checkpoint advance:
    """Gather and reweight what the batches made, and go on until more batches are needed."""
    localrule: not is_switched_on("planning_jobs")
    input:
        batches_due,
    output:
        f"{MARKERS}/{WAVE}/done",
    log:
        f"{OUTPUT}/logs/{WAVE}/advance.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        output=OUTPUT,
    shell:
        "{params.python:q} -m songabc.run.job advance {params.output} {output} {wildcards.target} >> {log} 2>&1"


rule model:
    """Stands for the jobs of one of the `models`, which go on whatever the others' do."""
    localrule: True
    input:
        model_due,
    output:
        touch(f"{MARKERS}/{MODEL}"),
    wildcard_constraints:
        **WILDCARDS,


checkpoint models:
    """They have all reached the target."""
    localrule: True
    input:
        models_due,
    output:
        touch(f"{MARKERS}/{{start}}/models_{{target}}/done"),
    wildcard_constraints:
        **WILDCARDS,
