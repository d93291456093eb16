#!/bin/bash
trap 'echo "saving on TERM"; exit 0' TERM
touch .started
while :; do sleep 1; done
