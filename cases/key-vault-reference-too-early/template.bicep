@secure()
param phrase string

module vault 'vault.bicep' = {
  name: 'vault'
  params: { phrase: phrase }
}

module consumer 'consumer.bicep' = {
  name: 'consumer'
  dependsOn: [vault]
}
