module hosting '../environment.bicep' = {
  name: 'hosting'
}

resource job 'Microsoft.App/jobs@2024-03-01' = {
  name: 'nightly'
  location: resourceGroup().location
  properties: {
    environmentId: resourceId('Microsoft.App/managedEnvironments', 'apps')
  }
  dependsOn: [hosting]
}
