param vaultId string = ''

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = if (!empty(vaultId)) {
  name: empty(vaultId) ? 'none' : last(split(vaultId, '/'))
  scope: resourceGroup(split(vaultId, '/')[2], split(vaultId, '/')[4])
}

output uri string = !empty(vaultId) ? vault.properties.vaultUri : 'none'
