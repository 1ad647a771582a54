resource insights 'Microsoft.Insights/components@2020-02-02' existing = {
  name: 'traces'
}

resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-08-02-preview' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {
    appInsightsConfiguration: { connectionString: insights.properties.ConnectionString }
  }
}
