extension microsoftGraph

resource app 'Microsoft.App/containerApps@2024-03-01' existing = {
  name: 'api'
}

resource assignment 'Microsoft.Graph/appRoleAssignedTo@v1.0' = {
  appRoleId: '00000000-0000-0000-0000-000000000000'
  principalId: app.identity.principalId
  resourceId: 'dddddddd-0000-4000-8000-000000000003'
}
