@secure()
param phrase string

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: 'vault'
  location: resourceGroup().location
  properties: {
    tenantId: tenant().tenantId
    sku: { family: 'A', name: 'standard' }
    accessPolicies: []
    enabledForTemplateDeployment: true
  }

  resource secret 'secrets' = {
    name: 'phrase'
    properties: { value: phrase }
  }
}
