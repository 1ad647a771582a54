resource bus 'Microsoft.ServiceBus/namespaces@2021-11-01' = {
  name: 'messages'
  location: resourceGroup().location
}

resource queue 'Microsoft.ServiceBus/namespaces/queues@2021-11-01' = {
  parent: bus
  name: 'orders'
  properties: {
    maxDeliveryCount: 5
  }
}
