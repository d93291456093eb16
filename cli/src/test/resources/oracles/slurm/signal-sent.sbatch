#!/bin/bash
trap 'echo "got USR2"; stop=1' USR2
touch .started
until [ -n "$stop" ]; do sleep 0.1; done
