param tier string = 'small'

module smallWorkers '../worker.bicep' = [
  for i in filter(range(0, 10), n => tier == 'small'): {
    name: 'small-${i}'
    params: { name: 'small-${i}' }
  }
]

module mediumWorkers '../worker.bicep' = [
  for i in filter(range(0, 290), n => tier == 'medium'): {
    name: 'medium-${i}'
    params: { name: 'medium-${i}' }
  }
]

module largeWorkers '../worker.bicep' = [
  for i in filter(range(0, 600), n => tier == 'large'): {
    name: 'large-${i}'
    params: { name: 'large-${i}' }
  }
]

resource coordinator 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'coordinator'
  location: resourceGroup().location
}
