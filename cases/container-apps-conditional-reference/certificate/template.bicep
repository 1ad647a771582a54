param enabled bool = true

resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' existing = {
  name: 'vault/tls'
}

resource certificate 'Microsoft.App/managedEnvironments/certificates@2024-08-02-preview' = {
  name: 'apps/tls'
  location: resourceGroup().location
  properties: {
    certificateKeyVaultProperties: enabled ? { identity: 'system', keyVaultUrl: secret.properties.secretUri } : null
  }
}
