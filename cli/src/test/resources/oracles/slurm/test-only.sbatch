#!/bin/bash
echo "not reached"
