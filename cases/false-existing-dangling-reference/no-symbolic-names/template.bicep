param workspaceName string = ''

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = if (!empty(workspaceName)) {
  name: workspaceName
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    siteConfig: { appSettings: [{ name: 'SETTING', value: !empty(workspaceName) ? workspace.properties.customerId : 'none' }] }
  }
}
