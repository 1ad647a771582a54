resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: 'net'
  location: resourceGroup().location
  properties: {
    addressSpace: { addressPrefixes: ['10.0.0.0/16'] }
  }
}

resource web 'Microsoft.Network/virtualNetworks/subnets@2023-11-01' = {
  parent: network
  name: 'web'
  properties: { addressPrefix: '10.0.0.0/24' }
}

resource data 'Microsoft.Network/virtualNetworks/subnets@2023-11-01' = {
  parent: network
  name: 'data'
  properties: { addressPrefix: '10.0.1.0/24' }
}
