param workspaceName string = 'logs'
param workspaceResourceGroup string = 'monitoring'
param workspaceSubscription string = subscription().subscriptionId

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = {
  name: workspaceName
  scope: resourceGroup(workspaceSubscription, workspaceResourceGroup)
}

module consumer '../values-as-parameters/template.bicep' = {
  name: 'consumer'
  params: {
    customerId: workspace.properties.customerId
    sharedKey: workspace.listKeys().primarySharedKey
  }
}
