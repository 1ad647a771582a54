module insights '../insights.bicep' = {
  name: 'insights'
}

module consumer '../consumer.bicep' = {
  name: 'consumer'
  params: { connection: insights.outputs.connection }
}

output isGiven bool = consumer.outputs.isGiven
