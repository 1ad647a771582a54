param hubs { name: string, hasWorker: bool }[] = [{ name: 'north', hasWorker: false }]

module workers 'worker.bicep' = [
  for hub in hubs: if (hub.hasWorker) {
    name: '${hub.name}-worker'
    params: { name: hub.name }
  }
]

output ids string[] = [for (hub, i) in hubs: workers[i].outputs.id]
