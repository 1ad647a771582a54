resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

output id string = account.id
