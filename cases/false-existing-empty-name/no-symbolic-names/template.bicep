resource hubs 'Microsoft.EventHub/namespaces@2024-01-01' existing = if (false) {
  name: ''
}

resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'worker'
  location: resourceGroup().location
}
