extension microsoftGraph

resource application 'Microsoft.Graph/applications@v1.0' existing = {
  uniqueName: 'portal'
}

resource principal 'Microsoft.Graph/servicePrincipals@v1.0' = {
  appId: application.appId
}
