module insights 'insights.bicep' = {
  name: 'insights'
}

module consumer 'consumer.bicep' = {
  name: 'consumer'
  params: {
    #disable-next-line use-resource-symbol-reference
    connection: reference(resourceId('Microsoft.Insights/components', 'telemetry'), '2020-02-02').ConnectionString
  }
  dependsOn: [insights]
}

output isGiven bool = consumer.outputs.isGiven
