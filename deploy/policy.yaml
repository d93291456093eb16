# One fair tree, with a queue for each namespace. docs/policy.md has every key.
version: 1
