param useStorage bool = false

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

module consumer '../site.bicep' = {
  name: 'consumer'
  params: { key: useStorage ? account.listKeys().keys[0].value : 'none' }
}
