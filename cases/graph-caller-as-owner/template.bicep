extension microsoftGraph

param ownerIds array

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  owners: ownerIds
}
