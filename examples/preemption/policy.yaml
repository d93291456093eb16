# Two teams are each sure of 4 GPUs. A pod goes to the queue that is named for its namespace.
queues:
  - {name: vision, guarantee: {nvidia.com/gpu: 4}}
  - {name: speech, guarantee: {nvidia.com/gpu: 4}}
