param enabled bool = true
param connectionString string

resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-08-02-preview' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {
    appInsightsConfiguration: enabled ? { connectionString: connectionString } : null
  }
}
