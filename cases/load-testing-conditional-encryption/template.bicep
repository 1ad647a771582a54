param encrypted bool = true

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
  name: 'vault'
}

resource loadTest 'Microsoft.LoadTestService/loadTests@2022-12-01' = {
  name: 'load'
  location: resourceGroup().location
  properties: {
    encryption: encrypted ? { keyUrl: '${vault.properties.vaultUri}keys/wrap' } : null
  }
}
