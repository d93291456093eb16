#!/bin/bash
no-such-program 2>/dev/null
