extension microsoftGraph

resource application 'Microsoft.Graph/applications@v1.0' = {
  uniqueName: 'portal'
  displayName: 'Portal'
}

module principal 'principal.bicep' = {
  name: 'principal'
  dependsOn: [application]
}
