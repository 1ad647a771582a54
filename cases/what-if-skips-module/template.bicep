module network 'network.bicep' = {
  name: 'network'
}

module subnet 'subnet.bicep' = {
  name: 'subnet'
  params: { label: network.outputs.guid }
}
