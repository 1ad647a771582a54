param enabled bool = false

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = if (enabled) {
  name: 'store'
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    #disable-next-line use-resource-symbol-reference
    siteConfig: { appSettings: [{ name: 'SETTING', value: reference(account.id).primaryEndpoints.blob }] }
  }
}
