resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'store'
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
}
