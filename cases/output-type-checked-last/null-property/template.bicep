resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

output summary { name: string, domain: string } = {
  name: account.name
  domain: any(account.properties.?customDomain.?name)
}
