targetScope = 'subscription'

param hasSpare bool = false

resource spare 'Microsoft.Resources/resourceGroups@2024-03-01' = if (hasSpare) {
  name: 'spare'
  location: 'northeurope'
}

module worker 'worker.bicep' = if (hasSpare) {
  name: 'worker'
  scope: spare
}

module reader 'reader.bicep' = if (hasSpare) {
  name: 'reader'
  scope: spare
  params: { principalId: worker.outputs.principalId }
}
