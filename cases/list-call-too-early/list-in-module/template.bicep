module storage '../storage.bicep' = {
  name: 'storage'
}

module consumer 'consumer.bicep' = {
  name: 'consumer'
  dependsOn: [storage]
}
