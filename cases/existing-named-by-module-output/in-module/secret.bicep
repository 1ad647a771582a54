param accountName string

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: accountName
}

resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {
  name: 'secrets/key'
  properties: { value: listKeys(account.id, '2023-01-01').keys[0].value }
}
