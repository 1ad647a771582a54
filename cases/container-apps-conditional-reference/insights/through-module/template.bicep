resource insights 'Microsoft.Insights/components@2020-02-02' existing = {
  name: 'traces'
}

module consumer '../values-as-parameters/template.bicep' = {
  name: 'consumer'
  params: { connectionString: insights.properties.ConnectionString }
}
