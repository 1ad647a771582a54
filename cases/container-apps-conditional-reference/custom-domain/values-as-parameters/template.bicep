param enabled bool = true
param secretUri string

resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-08-02-preview' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {
    customDomainConfiguration: {
      dnsSuffix: 'apps.example.com'
      certificateKeyVaultProperties: enabled ? { identity: 'system', keyVaultUrl: secretUri } : null
    }
  }
}
