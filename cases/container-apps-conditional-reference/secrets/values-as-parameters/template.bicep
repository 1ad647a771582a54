param enabled bool = true
param secretUri string

resource app 'Microsoft.App/containerApps@2024-08-02-preview' = {
  name: 'api'
  location: resourceGroup().location
  properties: {
    configuration: {
      secrets: enabled ? [{ name: 'tls', identity: 'system', keyVaultUrl: secretUri }] : []
    }
  }
}
