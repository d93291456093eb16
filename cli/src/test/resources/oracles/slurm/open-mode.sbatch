#!/bin/bash
echo "new line"
