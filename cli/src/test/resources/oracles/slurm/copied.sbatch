#!/bin/bash
echo "as submitted"
