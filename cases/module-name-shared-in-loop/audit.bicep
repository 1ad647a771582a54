param topic string
param moduleName string

module subscription 'subscription.bicep' = {
  name: moduleName
  params: { topic: topic }
}
