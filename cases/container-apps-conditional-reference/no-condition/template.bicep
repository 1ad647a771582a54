param workspaceName string = 'logs'
param workspaceResourceGroup string = 'monitoring'
param workspaceSubscription string = subscription().subscriptionId

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = {
  name: workspaceName
  scope: resourceGroup(workspaceSubscription, workspaceResourceGroup)
}

resource managedEnvironment 'Microsoft.App/managedEnvironments@2024-08-02-preview' = {
  name: 'apps'
  location: resourceGroup().location
  properties: {
    appLogsConfiguration: {
      destination: 'log-analytics'
      logAnalyticsConfiguration: {
        customerId: workspace.properties.customerId
        sharedKey: workspace.listKeys().primarySharedKey
      }
    }
  }
}
