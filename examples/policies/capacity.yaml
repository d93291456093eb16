# Each team is sure of its part of the cluster, borrows what is idle, and serves its own jobs in turn.
queues:
  - {name: production, guarantee: 60%, order: fifo}
  - {name: research, guarantee: 30%, limit: 80%, order: fifo}
  - {name: default, guarantee: 10%, limit: 50%, order: fifo}
rules:
  - {namespaces: [shop], groups: [production], queue: production}
  - {namespaces: [lab], groups: [research], queue: research}
  - {queue: default}
