// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?
param workspaceName string = ''

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = if (!empty(workspaceName)) {
  name: empty(workspaceName) ? 'placeholder' : workspaceName
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    siteConfig: { appSettings: [{ name: 'SETTING', value: !empty(workspaceName) ? workspace.properties.customerId : 'none' }] }
  }
}
