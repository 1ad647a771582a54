resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: 'net'
  location: resourceGroup().location
  properties: {
    addressSpace: { addressPrefixes: ['10.0.0.0/16'] }
  }
}

resource subnets 'Microsoft.Network/virtualNetworks/subnets@2023-11-01' = [
  for (name, index) in ['web', 'data']: {
    parent: network
    name: name
    properties: { addressPrefix: '10.0.${index}.0/24' }
  }
]
