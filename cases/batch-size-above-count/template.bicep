param names array = ['red', 'green']

@batchSize(3)
resource workers 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = [
  for name in names: {
    name: name
    location: resourceGroup().location
  }
]
