module settings 'settings.bicep' = {
  name: 'settings'
}

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

module consumer 'site.bicep' = {
  name: 'consumer'
  params: { key: settings.outputs.useStorage ? account.listKeys().keys[0].value : 'none' }
}
