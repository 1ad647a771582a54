extension microsoftGraph

resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: 'worker'
}

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: [worker.properties.principalId]
}
