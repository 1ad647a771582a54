resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'store'
  location: resourceGroup().location
  sku: { name: 'Standard_LRS' }
  kind: 'StorageV2'
}

output name string = account.name
