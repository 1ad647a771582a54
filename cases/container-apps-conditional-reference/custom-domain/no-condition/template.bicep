resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' existing = {
  name: 'vault/tls'
}

resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-08-02-preview' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {
    customDomainConfiguration: {
      dnsSuffix: 'apps.example.com'
      certificateKeyVaultProperties: { identity: 'system', keyVaultUrl: secret.properties.secretUri }
    }
  }
}
