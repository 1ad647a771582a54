targetScope = 'subscription'

module group '../group.bicep' = {
  name: 'group'
}

module worker '../worker.bicep' = {
  name: 'worker'
  scope: resourceGroup('workload')
  dependsOn: [group]
}
