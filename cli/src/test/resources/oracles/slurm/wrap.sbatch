#!/bin/bash
echo "from a script"
