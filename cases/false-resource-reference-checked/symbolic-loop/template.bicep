// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?
param enabled bool = false
param names array = ['store']

resource accounts 'Microsoft.Storage/storageAccounts@2023-01-01' existing = [
  for name in names: if (enabled) {
    name: name
  }
]

resource sites 'Microsoft.Web/sites@2023-01-01' = [
  for (name, i) in names: if (enabled) {
    name: '${name}-site'
    location: resourceGroup().location
    properties: {
      siteConfig: { appSettings: [{ name: 'SETTING', value: accounts[i].properties.primaryEndpoints.blob }] }
    }
  }
]
