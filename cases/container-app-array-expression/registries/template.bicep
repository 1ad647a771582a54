module registry 'registry.bicep' = {
  name: 'registry'
}

resource app 'Microsoft.App/containerApps@2022-03-01' = {
  name: 'api'
  location: resourceGroup().location
  properties: {
    configuration: {
      registries: false ? [] : [{ server: registry.outputs.server }]
    }
  }
}
