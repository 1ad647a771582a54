param names array = []

@batchSize(1)
resource workers 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = [
  for name in names: {
    name: name
    location: resourceGroup().location
  }
]
