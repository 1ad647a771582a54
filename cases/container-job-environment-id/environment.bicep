resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {}
}

output id string = managedEnvironment.id
