param encrypted bool = true

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: 'vault'
}

resource account 'Microsoft.CognitiveServices/accounts@2022-03-01' = {
  name: 'speech'
  location: resourceGroup().location
  properties: {
    encryption: encrypted
      ? { keySource: 'Microsoft.KeyVault', keyVaultProperties: { keyVaultUri: vault.properties.vaultUri } }
      : null
  }
}
