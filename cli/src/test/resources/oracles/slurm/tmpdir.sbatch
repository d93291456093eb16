#!/bin/bash
echo kept >"$TMPDIR/result"
