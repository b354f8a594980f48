"""For a study that names contours: jobs that compare the syllables, and then one that makes the types."""

from songabc.errors import SongabcError


def comparisons_due(wildcards):
    if not workflow.is_main_process:
        return []
    return expand(rules.compare_syllables.output, **wildcards, **driver.comparisons_due)


def types_due(wildcards):
    with exit_on_user_error():
        if not config.get("contours"):
            raise SongabcError("The target `types` is for a study that names `contours` in place of `data`.")
    return work_due("types")(wildcards)


rule compare_syllables:
    output:
        MARKERS + "/{start}/types/job_{batch}_of_{batches}",
    log:
        LOGS + "/types/job_{batch}_of_{batches}.log",
    threads: lambda wildcards: 1 if on_cluster() else workflow.cores
    params:
        output=OUTPUT,
        threads=lambda wildcards, threads, resources: max(threads, int(resources.get("cpus_per_task") or 1)),
    shell:
        "{PYTHON:q} -m songabc.run.job compare {params.output} {output}"
        " --batch {wildcards.batch} --batches {wildcards.batches} --threads {params.threads} >> {log} 2>&1"


checkpoint cluster_syllables:
    localrule: PLAN_HERE
    input:
        comparisons_due,
    output:
        MARKERS + "/{start}/types/done",
    log:
        LOGS + "/types/cluster.log",
    params:
        output=OUTPUT,
    shell:
        "{PYTHON:q} -m songabc.run.job cluster {params.output} {output} >> {log} 2>&1"
