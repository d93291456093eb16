"""Adds up squares on a worker that dask-jobqueue submits with condor_submit."""

from dask.distributed import Client
from dask_jobqueue import HTCondorCluster

if __name__ == "__main__":
    with HTCondorCluster(
        cores=1,
        memory="500MB",
        disk="10MB",
        log_directory="dask-logs",
        scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
    ) as cluster, Client(cluster) as client:
        cluster.scale(jobs=1)
        print(client.submit(sum, client.map(lambda n: n * n, range(10))).result(timeout=120))
