param commonSettings array = [{ name: 'MODE', value: 'test' }]

resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: 'worker'
}

resource app 'Microsoft.App/containerApps@2022-03-01' = {
  name: 'api'
  location: resourceGroup().location
  properties: {
    template: {
      containers: [
        {
          name: 'api'
          image: 'example/api'
          env: union(commonSettings, [{ name: 'IDENTITY', value: worker.properties.clientId }])
        }
      ]
    }
  }
}
