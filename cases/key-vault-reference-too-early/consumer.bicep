resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: 'vault'
}

module site 'site.bicep' = {
  name: 'site'
  params: { key: vault.getSecret('phrase') }
}
