extension microsoftGraph

resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'worker'
  location: resourceGroup().location
}

resource assignment 'Microsoft.Graph/appRoleAssignedTo@v1.0' = {
  appRoleId: '00000000-0000-0000-0000-000000000000'
  principalId: worker.properties.principalId
  resourceId: 'dddddddd-0000-4000-8000-000000000003'
}
