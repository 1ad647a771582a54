resource registry 'Microsoft.ContainerRegistry/registries@2021-09-01' = {
  name: 'images'
  location: resourceGroup().location
  sku: {
    name: 'Standard'
  }
  properties: {
    adminUserEnabled: false
    dataEndpointEnabled: false
    encryption: {
      status: 'disabled'
    }
  }
}
