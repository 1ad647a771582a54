// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: 'store'
}

resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'worker'
  location: resourceGroup().location
  dependsOn: [account]
}
