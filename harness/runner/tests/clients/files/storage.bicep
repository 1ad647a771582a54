@minLength(3)
param name string

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: name
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
}

output blobs string = account.properties.primaryEndpoints.blob
