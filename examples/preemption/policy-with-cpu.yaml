# As policy.yaml, but each team is also sure of 32 cores.
queues:
  - {name: vision, guarantee: {cpu: 32, nvidia.com/gpu: 4}}
  - {name: speech, guarantee: {cpu: 32, nvidia.com/gpu: 4}}
