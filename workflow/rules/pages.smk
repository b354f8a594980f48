"""The report, the validation and the signatures: batches for any simulations that a page needs, and then the page."""

PAGE = "/{wave}_{page}.{series}"


def series_batches_due(wildcards):
    if not workflow.is_main_process:
        return []
    return expand(rules.series_batch.output, **wildcards, **batches_lacking())


wildcard_constraints:
    page=r"[a-z]+",
    series=r"[a-z]+",


use rule batch as series_batch with:
    input:
        [],
    output:
        MARKERS + "/{start}" + PAGE + BATCH,
    log:
        LOGS + PAGE + BATCH + ".log",
    params:
        output=OUTPUT,
        launch=launch,
        work="--series {series}",


checkpoint page:
    localrule: PLAN_HERE
    input:
        series_batches_due,
    output:
        MARKERS + "/{start}" + PAGE + "/done",
    log:
        LOGS + PAGE + "/page.log",
    params:
        output=OUTPUT,
    shell:
        "{PYTHON:q} -m songabc.run.job page {params.output} {output} --page {wildcards.page} >> {log} 2>&1"
