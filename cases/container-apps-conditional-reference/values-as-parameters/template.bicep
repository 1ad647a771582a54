param customerId string
@secure()
param sharedKey string
param enabled bool = true

resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-08-02-preview' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {
    appLogsConfiguration: {
      destination: enabled ? 'log-analytics' : 'azure-monitor'
      logAnalyticsConfiguration: enabled
        ? { customerId: customerId, sharedKey: sharedKey }
        : null
    }
  }
}
