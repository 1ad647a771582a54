module storage '../account.bicep' = {
  name: 'storage'
}

module secret 'secret.bicep' = {
  name: 'secret'
  params: { accountName: storage.outputs.name }
}
