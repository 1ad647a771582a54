param topic string

resource subscription 'Microsoft.ServiceBus/namespaces/topics/subscriptions@2021-11-01' = {
  name: 'messages/${topic}/audit'
  properties: { maxDeliveryCount: 5 }
}
