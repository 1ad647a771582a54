@secure()
param key string

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    siteConfig: { appSettings: [{ name: 'SETTING', value: key }] }
  }
}
