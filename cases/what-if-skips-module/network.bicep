resource network 'Microsoft.Network/virtualNetworks@2023-09-01' = {
  name: 'network'
  location: resourceGroup().location
  properties: {
    addressSpace: { addressPrefixes: ['10.0.0.0/16'] }
  }
}

output id string = network.id
output guid string = network.properties.resourceGuid
