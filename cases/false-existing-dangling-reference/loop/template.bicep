// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?
param workspaceNames array = ['']

resource workspaces 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = [
  for name in workspaceNames: if (!empty(name)) {
    name: name
  }
]

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    siteConfig: { appSettings: [{ name: 'SETTING', value: !empty(workspaceNames[0]) ? workspaces[0].properties.customerId : 'none' }] }
  }
}
