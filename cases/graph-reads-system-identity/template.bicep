extension microsoftGraph

resource app 'Microsoft.App/containerApps@2024-03-01' existing = {
  name: 'api'
}

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: [app.identity.principalId]
}
