resource site 'Microsoft.Web/sites@2021-01-15' = {
  name: 'shop'
  location: resourceGroup().location
  properties: {
    siteConfig: {
      alwaysOn: false
    }
  }
}
