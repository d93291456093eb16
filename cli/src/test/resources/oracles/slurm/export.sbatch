#!/bin/bash
echo "A=$A B=$B C=$C"
if [ "$(type -t greet)" = function ]; then greet; fi
