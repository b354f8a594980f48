"""Per round of each generation: plan, batches, gather and reweight. The pilot is generation 0."""

import sys

from songabc.run.launch import launch_command

ROUND = "/{wave}_generation_{generation}.{round}"
BATCH = "/batch_{batch}_of_{batches}_on_{ranks}"
PYTHON = sys.executable
PLANNING_JOBS = workflow.global_resources.get("planning_jobs")
PLAN_HERE = not (PLANNING_JOBS and PLANNING_JOBS.value)


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def launch(wildcards, resources):
    return launch_command(int(wildcards.ranks), resources)


def batches_lacking():
    return driver.batches_due(cores=None if on_cluster() else workflow.cores)


def batches_due(wildcards):
    if not workflow.is_main_process:
        return []
    return expand(rules.plan.output, **wildcards) + expand(rules.batch.output, **wildcards, **batches_lacking())


wildcard_constraints:
    start=r"[\w-]+",
    wave=r"\d+",
    generation=r"\d+",
    round=r"\d+",


rule plan:
    localrule: PLAN_HERE
    output:
        MARKERS + "/{start}" + ROUND + "/planned",
    log:
        LOGS + ROUND + "/plan.log",
    params:
        output=OUTPUT,
    shell:
        "{PYTHON:q} -m songabc.run.job plan {params.output} {output} >> {log} 2>&1"


rule batch:
    input:
        rules.plan.output,
    output:
        MARKERS + "/{start}" + ROUND + BATCH,
    log:
        LOGS + ROUND + BATCH + ".log",
    threads: lambda wildcards: 1 if on_cluster() else int(wildcards.ranks)
    resources:
        tasks=lambda wildcards: int(wildcards.ranks),
        # The SLURM plugin refuses an MPI job of one task.
        mpi=lambda wildcards: "srun" if int(wildcards.ranks) > 1 else None,
    params:
        output=OUTPUT,
        launch=launch,
        work="--generation {generation} --round {round}",
    shell:
        "{params.launch} {PYTHON:q} -m songabc.run.job batch {params.output} {output} {params.work}"
        " --batch {wildcards.batch} --batches {wildcards.batches} --ranks {wildcards.ranks} >> {log} 2>&1"
        " || test -e {output}"  # a batch near its time limit leaves the marker, then aborts its ranks


checkpoint gather:
    localrule: PLAN_HERE
    input:
        batches_due,
    output:
        MARKERS + "/{start}" + ROUND + "/done",
    log:
        LOGS + ROUND + "/gather.log",
    params:
        output=OUTPUT,
    shell:
        "{PYTHON:q} -m songabc.run.job gather {params.output} {output}"
        " --generation {wildcards.generation} --round {wildcards.round} >> {log} 2>&1"


checkpoint projection:
    localrule: PLAN_HERE
    output:
        MARKERS + "/{start}/{wave}_projection/done",
    log:
        LOGS + "/{wave}_projection.log",
    params:
        output=OUTPUT,
    shell:
        "{PYTHON:q} -m songabc.run.job projection {params.output} {output} >> {log} 2>&1"


checkpoint posterior:
    localrule: PLAN_HERE
    output:
        MARKERS + "/{start}/{wave}_posterior/done",
    log:
        LOGS + "/{wave}_posterior.log",
    params:
        output=OUTPUT,
    shell:
        "{PYTHON:q} -m songabc.run.job posterior {params.output} {output} >> {log} 2>&1"
