// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?
param vaultId string = ''

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = if (!empty(vaultId)) {
  name: split(vaultId, '/')[?8] ?? 'none'
  scope: resourceGroup(split(vaultId, '/')[?2] ?? 'none', split(vaultId, '/')[?4] ?? 'none')
}

output uri string = !empty(vaultId) ? vault.properties.vaultUri : 'none'
