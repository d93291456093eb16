#!/bin/bash
srun bash -c 'sleep 600 >/dev/null 2>&1 & echo first'
srun echo second
