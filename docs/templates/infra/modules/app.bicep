param name string
param location string
param sku string
param blobUrl string
@secure()
param apiKey string

resource plan 'Microsoft.Web/serverfarms@2023-01-01' = {
  name: 'plan-${name}'
  location: location
  sku: { name: sku }
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: name
  location: location
  identity: { type: 'SystemAssigned' }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    siteConfig: {
      appSettings: [
        { name: 'BLOB_URL', value: blobUrl }
        { name: 'API_KEY', value: apiKey }
      ]
    }
  }
}

output host string = site.properties.defaultHostName
output principalId string = site.identity.principalId
