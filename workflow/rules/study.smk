"""Loading the study, and telling Snakemake which step is due."""

from snakemake.common.configfile import load_configfile
from snakemake.logging import logger

from songabc.run.driver import Driver, exit_on_user_error

# Results are never declared as outputs, because Snakemake deletes those when it reruns a job. A job's output is
# an empty marker in a folder that is new at each start, and it reaches the study through a link there.
MARKERS = ".snakemake/songabc"
OUTPUT = MARKERS + "/{start}/output"
LOGS = OUTPUT + "/logs/{start}"
# Lines that Snakemake prints for every job, and that would bury the progress.
CHATTER = ("Select jobs", "Execute ", "DAG of jobs will be", "Updating checkpoint")


def chosen_config():
    """The example stands in only where no study is named, so none of it leaks into a user's."""
    if workflow.overwrite_configfiles or "data" in config:
        return config
    examples = Path(workflow.basedir) / "examples"
    example = load_configfile(str(examples / "quick.yaml"))
    return example | {"data": str(examples.parent / example["data"])} | config


def work_due(wildcards):
    """Asked again after every checkpoint, for as many generations as the run turns out to need."""
    with exit_on_user_error():
        step, step_wildcards = driver.step_due()
    if step == "posterior":
        return expand(rules.posterior.output, **step_wildcards)
    if step:
        return getattr(checkpoints, step).get(**step_wildcards).output
    return []


if workflow.is_main_process:
    logger.addFilter(lambda record: not str(record.msg).startswith(CHATTER))
    with exit_on_user_error():
        driver = Driver(chosen_config(), Path(MARKERS), logger.info)

    onstart:
        with exit_on_user_error():
            driver.start()

    onsuccess:
        driver.succeed()

    onerror:
        driver.fail()
