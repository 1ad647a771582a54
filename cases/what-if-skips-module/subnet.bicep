param label string

resource subnet 'Microsoft.Network/virtualNetworks/subnets@2023-09-01' = {
  name: 'network/front'
  properties: {
    addressPrefix: '10.0.1.0/24'
    delegations: [{ name: label, properties: { serviceName: 'Microsoft.Web/serverFarms' } }]
  }
}
