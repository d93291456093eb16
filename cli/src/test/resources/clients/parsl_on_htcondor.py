"""Adds up squares on a worker that Parsl submits with condor_submit."""

import os

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import CondorProvider


@parsl.python_app
def square(n):
    return n * n


if __name__ == "__main__":
    # As in HTCondor, a job does not inherit the PATH.
    provider = CondorProvider(init_blocks=1, max_blocks=1, worker_init=f"export PATH='{os.environ['PATH']}'")
    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider)
    with parsl.load(parsl.Config(executors=[executor])):
        print(sum(future.result(timeout=120) for future in [square(n) for n in range(10)]))
