param premium bool = true
param name string = 'worker'

resource premiumWorker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = if (premium) {
  name: '${name}-premium'
  location: resourceGroup().location
  tags: { tier: 'premium' }
}

resource basicWorker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = if (!premium) {
  name: '${name}-basic'
  location: resourceGroup().location
  tags: { tier: 'basic' }
}
