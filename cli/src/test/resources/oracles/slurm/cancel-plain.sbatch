#!/bin/bash
echo working
touch .started
exec sleep 600
