module storage 'account.bicep' = {
  name: 'storage'
}

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: storage.outputs.name
}

resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {
  name: 'secrets/key'
  properties: { value: listKeys(account.id, '2023-01-01').keys[0].value }
}
