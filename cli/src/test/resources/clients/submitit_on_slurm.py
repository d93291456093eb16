"""Runs a function, an array, a failure and a job that saves its state and requeues itself."""

import os
import subprocess
import time
from pathlib import Path

import submitit


class Resumable(submitit.helpers.Checkpointable):
    saved = False

    def __call__(self):
        if not self.saved:
            self.saved = True
            Path("started").touch()
            time.sleep(600)
        return os.environ["SLURM_RESTART_COUNT"]


executor = submitit.AutoExecutor("logs")
print("cluster", executor.cluster)
resumed = executor.submit(Resumable())
squares = executor.map_array(lambda n: (n * n, submitit.JobEnvironment().array_task_id), [3, 4])
failing = executor.submit(lambda: 1 // 0)
print("squares", [job.result() for job in squares])
print("failure", "ZeroDivisionError" in str(failing.exception()))

while not Path("started").exists():
    time.sleep(0.1)
subprocess.run(["scancel", "--signal=USR2", resumed.job_id], check=True)
print("restarts", resumed.result())

jobs = [resumed, *squares, failing]
while not all(job.done() and job.get_info(mode="force")["State"] in ("COMPLETED", "FAILED") for job in jobs):
    time.sleep(0.2)
print("states", [job.state for job in jobs])
