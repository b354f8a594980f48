"""Loading the study, and telling Snakemake which step is due."""

import sys

from snakemake.logging import logger

from songabc.config_file import read_config_file
from songabc.run.driver import exit_on_user_error, open_driver

# Results are never declared as outputs, because Snakemake deletes those when it reruns a job. A job's output is
# an empty marker in a folder that is new at each start, and it reaches the study through a link there.
MARKERS = ".snakemake/songabc"
OUTPUT = MARKERS + "/{start}/output"
LOGS = OUTPUT + "/logs/{start}"
# What Snakemake prints for every job would bury the progress. --verbose brings it back.
JOB_EVENTS = ("job_info", "job_started", "job_finished", "progress", "run_info", "resources_info")
JOB_LINES = ("Select jobs", "DAG of jobs will be", "Updating checkpoint")


def is_news(record):
    return str(getattr(record, "event", "")) not in JOB_EVENTS and not str(record.msg).startswith(JOB_LINES)


def is_true_and_short(record):
    """The driver prints the end of a failed job's log, where Snakemake would print it all, or blame the user."""
    if str(getattr(record, "event", "")) == "job_error" and any(MARKERS in str(log) for log in record.log):
        record.log = []
    return not (str(record.msg).startswith("Terminating processes on user") and sys.exc_info()[0] is SystemExit)


def chosen_config():
    """The example stands in only where no study is named, so none of it leaks into a user's."""
    for path in workflow.overwrite_configfiles or ():
        read_config_file(Path(path))  # for its checks
    if workflow.overwrite_configfiles or config.keys() & {"data", "contours"} or workflow.configfiles:
        return config
    examples = Path(workflow.basedir) / "examples"
    example = read_config_file(examples / "quick.yaml")
    return example | {"data": str(examples.parent / example["data"])} | config


def work_due(page):
    """An input function. It is asked again after every checkpoint, for as many steps as the page turns out to need."""

    def next_step(wildcards):
        with exit_on_user_error():
            step, step_wildcards = driver.step_due(page)
        return getattr(checkpoints, step).get(**step_wildcards).output if step else []

    return next_step


if workflow.is_main_process:
    logger.addFilter(is_true_and_short)
    if not (workflow.output_settings.verbose or workflow.output_settings.dryrun):
        logger.addFilter(is_news)
    with exit_on_user_error():
        driver = open_driver(chosen_config(), Path(MARKERS), logger.info)

    onstart:
        with exit_on_user_error():
            driver.start()

    onsuccess:
        driver.succeed()

    onerror:
        driver.fail()
