resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' existing = {
  name: 'vault/tls'
}

module consumer '../values-as-parameters/template.bicep' = {
  name: 'consumer'
  params: { secretUri: secret.properties.secretUri }
}
