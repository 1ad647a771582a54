@allowed(['dev', 'prod'])
param stage string
param location string = resourceGroup().location
param containers array = ['uploads']
@secure()
param apiKey string

var plans = {
  dev: 'B1'
  prod: 'P1v3'
}

module storage 'modules/storage.bicep' = {
  name: 'storage'
  params: {
    name: 'stshop${stage}'
    location: location
    containers: containers
  }
}

module app 'modules/app.bicep' = {
  name: 'app'
  params: {
    name: 'shop-${stage}'
    location: location
    sku: plans[stage]
    blobUrl: storage.outputs.blobUrl
    apiKey: apiKey
  }
}

module access 'modules/access.bicep' = {
  name: 'access'
  params: {
    accountName: storage.outputs.name
    principalId: app.outputs.principalId
  }
}

output url string = 'https://${app.outputs.host}'
