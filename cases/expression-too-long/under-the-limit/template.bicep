resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

// Bicep inlines a variable that holds a runtime value, so each line multiplies the expression.
var one = account.properties.primaryEndpoints.blob
var six = [one, one, one, one, one, one]
var thirtySix = concat(six, six, six, six, six, six)
var many = concat(thirtySix, thirtySix, thirtySix, thirtySix, thirtySix, thirtySix)

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site'
  location: resourceGroup().location
  properties: {
    siteConfig: { appSettings: [{ name: 'SETTING', value: string(length(concat(many, thirtySix))) }] }
  }
}
