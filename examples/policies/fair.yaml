# Each namespace or user gets a queue and an equal share, and production twice that. Past use counts, half as much each day.
halfLife: 1d
queues:
  - {name: production, weight: 2}
