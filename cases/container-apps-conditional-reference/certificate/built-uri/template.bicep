param enabled bool = true

var secretUri = 'https://vault${environment().suffixes.keyvaultDns}/secrets/tls'

resource certificate 'Microsoft.App/managedEnvironments/certificates@2024-08-02-preview' = {
  name: 'apps/tls'
  location: resourceGroup().location
  properties: {
    certificateKeyVaultProperties: enabled ? { identity: 'system', keyVaultUrl: secretUri } : null
  }
}
