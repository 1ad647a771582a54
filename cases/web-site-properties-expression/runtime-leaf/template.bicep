module plan '../plan.bicep' = {
  name: 'plan'
}

resource site 'Microsoft.Web/sites@2025-03-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: { httpsOnly: true, serverFarmId: plan.outputs.id }
}
