resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    siteConfig: { appSettings: [{ name: 'SETTING', value: account.listKeys().keys[0].value }] }
  }
}
