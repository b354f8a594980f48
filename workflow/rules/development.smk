"""What Lipkind et al. 2017 predict. It takes seconds, and needs no study."""


rule development:
    """The panels of their Supplementary Fig. 5, and predictions for their tasks: results/imitation_tasks.html."""
    localrule: True
    output:
        "results/imitation_tasks.html",
    log:
        "results/logs/imitation_tasks.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m songabc.models.development.imitation {output} > {log} 2>&1"
        " && echo 'Song development: {output}'"
