param premium bool = false
param name string = 'worker'

resource premiumWorker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = if (premium) {
  name: name
  location: resourceGroup().location
  tags: { tier: 'premium' }
}

resource basicWorker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = if (!premium) {
  name: name
  location: resourceGroup().location
  tags: { tier: 'basic' }
}
