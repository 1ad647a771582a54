resource network 'Microsoft.Network/virtualNetworks@2022-01-01' = {
  name: 'network'
  location: resourceGroup().location
  properties: {
    addressSpace: {
      addressPrefixes: ['10.0.0.0/16']
    }
    subnets: [
      {
        name: 'front'
        properties: {
          addressPrefix: '10.0.0.0/24'
        }
      }
    ]
  }
}
