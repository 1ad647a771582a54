resource insights 'Microsoft.Insights/components@2020-02-02' = {
  name: 'telemetry'
  location: resourceGroup().location
  kind: 'web'
  properties: { Application_Type: 'web' }
}

output connection string = insights.properties.ConnectionString
