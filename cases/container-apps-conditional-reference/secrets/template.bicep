param enabled bool = true

resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' existing = {
  name: 'vault/tls'
}

resource app 'Microsoft.App/containerApps@2024-08-02-preview' = {
  name: 'api'
  location: resourceGroup().location
  properties: {
    configuration: {
      secrets: enabled ? [{ name: 'tls', identity: 'system', keyVaultUrl: secret.properties.secretUri }] : []
    }
  }
}
