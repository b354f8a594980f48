"""Loading the study, and telling Snakemake which jobs are due."""

import sys

from snakemake.logging import logger

from songabc.config import parse_config
from songabc.config_file import read_config_file
from songabc.errors import SongabcError
from songabc.run.driver import exit_on_user_error
from songabc.run.drivers import Drivers
from songabc.run.launch import allocation, launch_command
from songabc.run.slurm import replace_slurm_executor
from songabc.run.steps import MEMBERS_TARGETS, usual_target
from songabc.starter import SHIPPED
from songabc.store.atomic import digest

CLUSTER_RANKS = 4
# What Snakemake prints for every job would bury the progress. --verbose brings it back.
JOB_EVENTS = ("job_started", "job_finished", "progress", "run_info", "resources_info")
JOB_LINES = ("Select jobs", "DAG of jobs will be", "Updating checkpoint", "Conda environments: ignored")
JOB_LINES += ("Touching output file .snakemake/songabc",)
JOB_LINES += ("Warning: the following output files of rule",)  # the jobs, not the rule, make a result
NO_FILE = "(?!)"


def chosen_config():
    """The example stands in only where no study is named, so none of it leaks into a user's."""
    for path in workflow.overwrite_configfiles or ():
        read_config_file(path)  # for its checks
    if workflow.overwrite_configfiles or config.keys() & {"data", "contours", "power"} or workflow.configfiles:
        return config
    example = read_config_file(SHIPPED / "examples/quick.yaml")
    return example | {"data": str(SHIPPED / example["data"])} | config


def is_news(record):
    """Also where a job's failure is noticed: the driver prints the end of its log, where Snakemake would print all."""
    event, is_ours = str(getattr(record, "event", "")), MARKERS in str(getattr(record, "log", ""))
    if event == "job_error" and is_ours:
        failed, record.log = drivers.named_in(str(record.log)), []
        failed.fail()
    if str(record.msg).startswith("Terminating processes on user") and sys.exc_info()[0] is SystemExit:
        return False  # it was the driver, which has said why
    if workflow.output_settings.verbose or workflow.output_settings.dryrun:
        return True
    if event == "job_info":
        return bool(record.shellcmd or record.log) and ".snakemake/songabc" not in str(record.log)
    return event not in JOB_EVENTS and not str(record.msg).startswith(JOB_LINES)


def is_switched_on(resource):
    setting = workflow.global_resources.get(resource)
    return bool(setting and setting.value)


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def ranks_per_job(driver):
    if is_switched_on("allocation"):
        return allocation()[0]
    ranks = driver.run.config.ranks
    return ranks or CLUSTER_RANKS if on_cluster() else min(ranks or workflow.cores, workflow.cores)


def threads_here(wildcards):
    return 1 if on_cluster() else workflow.cores if is_switched_on("allocation") else int(wildcards.ranks)


def launch(wildcards, resources):
    shape = {"cpus_per_task": allocation()[1]} if is_switched_on("allocation") else {}
    return launch_command(int(wildcards.ranks), dict(resources.items()) | shape)


def is_executing():
    return workflow.execution_settings is not None and not (workflow.dryrun or workflow.touch)


def awaited(checkpoint, wildcards):
    # Or a result that is there, but out of date, would keep Snakemake from running the jobs.
    workflow.dag.forcefiles.update(checkpoint.rule.expand_output(wildcards)[0])
    return checkpoint.get(**wildcards).output


def waves_due(driver, target):
    """Snakemake asks again after every checkpoint, for as many waves of jobs as the target turns out to need."""
    with exit_on_user_error():
        ranks, wave = ranks_per_job(driver), driver.wave_due(target, is_executing())
    if wave is None:
        return []
    if is_switched_on("allocation") or not (on_cluster() or driver.run.config.batches > 1):
        return awaited(checkpoints.fit, wave | {"ranks": ranks})
    return awaited(checkpoints.advance, wave)


def jobs_due(target, member=None):
    """`member` numbers one of the `models`. Without it, they all come first, side by side."""
    if not workflow.is_main_process:
        return []
    if target == "power":
        with exit_on_user_error():
            return waves_due(drivers.power, target)
    if not drivers.members or target == "data":
        return waves_due(drivers.main, target)
    if drivers.main.run.data.is_made:
        waves_due(drivers.main, "data")
    theirs = MEMBERS_TARGETS.get(target, target)
    with exit_on_user_error():
        drivers.main.begin(target, is_executing())
        if member is not None:
            return waves_due(drivers.members[member], target)
        if any([driver.wave_due(theirs, is_executing()) for driver in drivers.members]):
            return awaited(checkpoints.models, {"start": drivers.main.name, "target": theirs})
    return waves_due(drivers.main, target) if target in MEMBERS_TARGETS else []


def models_due(wildcards):
    return expand(f"{MARKERS}/{MODEL}", **wildcards, member=range(len(STUDY.models)))


def model_due(wildcards):
    return jobs_due(wildcards.target, int(wildcards.member))


def batches_due(wildcards):
    if not workflow.is_main_process:
        return []
    driver = drivers.named_in(wildcards.start)
    return expand(f"{MARKERS}/{BATCH}", **wildcards, **driver.batches_due(), ranks=ranks_per_job(driver))


def work_due(target):
    return lambda wildcards: jobs_due(usual_target(STUDY) if target == "report" else target)


def file_due(wildcards):
    member, target = drivers.files[wildcards.file]
    return jobs_due(target, member)


def types_due(wildcards):
    with exit_on_user_error():
        if not STUDY.contours:
            raise SongabcError("The target `types` is for a study that names `contours` in place of `data`.")
    return jobs_due("data")


replace_slurm_executor()
with exit_on_user_error():
    STUDY = parse_config(chosen_config())
    # Snakemake deletes a job's outputs whenever it reruns the job, so a job's output is only an empty marker, in a
    # folder that is new at each start. It reaches the study through a link there, so no user's text enters a command.
    MARKERS = f".snakemake/songabc/{digest(STUDY.output)}"
    drivers = Drivers(STUDY, Path(MARKERS), logger.info) if workflow.is_main_process else None
if drivers:
    logger.addFilter(is_news)

OUTPUT = f"{MARKERS}/{{start}}/output"
WAVE = "{start}/{wave}_{target}"
MODEL = "{start}/models_{target}/model_{member}"
BATCH = f"{WAVE}/{{work}}/batch_{{batch}}_of_{{batches}}_on_{{ranks}}"
RESULT_FILES = drivers.files_pattern if drivers and "--delete-all-output" not in sys.argv else NO_FILE
# The jobs run in Snakemake's own environment, which this file describes. A second copy must not be deployed.
ENVIRONMENT = None if workflow.deployment_settings.deployment_method else "../envs/songabc.yaml"
