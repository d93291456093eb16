"""Computes on a worker that is a job, and lets the cluster cancel it."""

import os

from dask_jobqueue import SLURMCluster
from distributed import Client

LOOPBACK = "127.0.0.1"

with (
    SLURMCluster(
        cores=1,
        memory="1GB",
        nanny=False,
        log_directory="logs",
        worker_extra_args=["--host", LOOPBACK, "--no-dashboard"],
        scheduler_options={"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
    ) as cluster,
    Client(cluster) as client,
):
    cluster.scale(jobs=1)
    print("sum", client.submit(sum, range(1000)).result())
    print("job", client.submit(lambda: os.environ["SLURM_JOB_ID"]).result())
